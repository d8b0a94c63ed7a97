import type { Bus } from '@retinue/bus';
import { agentActivity, type PlacedAgent, type WaitReason } from '@retinue/contracts';

/** Asks the scheduler why a new task of each agent would wait. Work is taken while the scheduler is away, so this never fails. */
export async function waitReasonsOf(bus: Bus, asked: PlacedAgent[]): Promise<Map<string, WaitReason | undefined>> {
  if (asked.length === 0) return new Map();
  const agents = asked.map(({ placement, owner_id, conversation_id }) => ({ placement, owner_id, conversation_id }));
  const activity = await bus.ask(agentActivity, { agents }).catch((err: unknown) => {
    bus.log.warn({ err }, 'reasons to wait are left out');
    return [];
  });
  return new Map(activity.map(({ wait_reason }, index) => [agents[index]!.placement.agent_id, wait_reason]));
}
