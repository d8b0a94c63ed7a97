import type { Bus } from '@retinue/bus';
import { agentActivity, type PlacedAgent, type RunStart } from '@retinue/contracts';

/**
 * Asks the scheduler what a new task of each agent would wait for, by the agent's id. Work is taken even while the
 * scheduler is away, so this never fails.
 */
export async function forecastStarts(bus: Bus, asked: PlacedAgent[]): Promise<Map<string, RunStart>> {
  if (asked.length === 0) return new Map();
  const agents = asked.map(({ placement, owner_id, conversation_id }) => ({ placement, owner_id, conversation_id }));
  const starts = await bus.ask(agentActivity, { agents }).catch((err: unknown) => {
    bus.log.warn({ err }, 'reasons to wait are left out');
    return [];
  });
  return new Map(starts.map((start, index) => [agents[index]!.placement.agent_id, start]));
}
