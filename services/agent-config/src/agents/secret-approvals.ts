/**
 * Only admins may unlock an agent's variables and MCP credentials, but a machine's owner can read all that is sent to it.
 * So those secrets are approved for the people whose machines the agent was on when they were set. On anyone else's
 * machine they wait, unless an admin put the agent there.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Bus } from '@retinue/bus';
import {
  allRuntimeIds,
  findRuntime,
  isAdmin,
  loadRuntimesOf,
  ownersOf,
  ownServerAuthors,
  serversSetByOthers,
  type Member,
  type Placed,
  type Runtime,
} from '@retinue/contracts';
import type { AgentRow } from './agent.entity.js';
import type { Changes } from './settings.js';

type Approval = Partial<Pick<AgentRow, 'secrets_approved_for'>>;

export const runtimesOfAgents = (
  bus: Bus,
  workspace_id: string,
  agents: Placed[],
): Promise<(agent: Placed) => Runtime[]> =>
  loadRuntimesOf(agents, (runtime_id) => bus.ask(findRuntime, { workspace_id, runtime_id }));

/**
 * Asks the other services now, and returns the rule that gives the locked agent its approval under its new settings.
 * The actor manages the agent, so one who is no admin is its owner.
 */
export async function prepareApproval(
  bus: Bus,
  seen: AgentRow,
  changes: Changes,
  actor: Member,
): Promise<(agent: AgentRow, after: Placed) => Approval> {
  const { runtime_id, fallback_runtimes = seen.fallback_runtimes } = changes;
  const wanted = { runtime_id: runtime_id ?? seen.runtime_id, fallback_runtimes };
  if (isDeepStrictEqual(allRuntimeIds(wanted), allRuntimeIds(seen))) return () => ({});
  const [runtimesOf, servers] = await Promise.all([
    runtimesOfAgents(bus, seen.workspace_id, [seen, wanted]),
    bus.ask(ownServerAuthors, { agent_ids: [seen.id] }),
  ]);
  const hasOthersServers = serversSetByOthers(servers[seen.id] ?? [], actor.user_id).length > 0;

  return (agent, after) => {
    if (!isAdmin(actor) && !hasOthersServers && agent.custom_env_key_count === 0) return { secrets_approved_for: null };
    const [earlierOwners, owners] = [ownersOf(runtimesOf(agent)), ownersOf(runtimesOf(after))];
    const chosenByAdmin = isAdmin(actor) ? owners.filter((id) => !earlierOwners.includes(id)) : [];
    const approved = [...new Set([...(agent.secrets_approved_for ?? earlierOwners), ...chosenByAdmin])];
    return { secrets_approved_for: owners.every((id) => approved.includes(id)) ? null : approved };
  };
}
