import type { Member } from './actors.js';
import type { FallbackRuntime } from './api/fallback-shapes.js';
import type { Runtime } from './api/runtimes.js';
import { RetinueError } from './errors.js';

const called = ({ custom_name, name }: Runtime): string => `"${custom_name ?? name}"`;

/** Work there spends the machine owner's sign-in, so admins get no exception. */
export const mayUse = (runtime: Runtime, actor: Member): boolean =>
  runtime.visibility === 'public' || runtime.owner_id === actor.user_id;

export function assertMayUse(runtime: Runtime, actor: Member): void {
  if (!mayUse(runtime, actor)) {
    throw new RetinueError('runtime_private', `The runtime ${called(runtime)} is private. Ask its owner to share it.`);
  }
}

export const runtimeOffline = (runtime: Runtime): RetinueError =>
  new RetinueError(
    'runtime_offline',
    `The runtime ${called(runtime)} is offline. Start its daemon, or choose another.`,
  );

export const agentUnbound = (): RetinueError =>
  new RetinueError('agent_unbound', "The agent's runtime was deleted. Give it another first.");

/** The settings that a run on this fallback has in place of the agent's own. */
export const settingsOnFallback = (
  agent: { custom_args: string[] },
  { model = '', thinking_level = '', service_tier = '', custom_args = agent.custom_args }: FallbackRuntime,
) => ({ model, thinking_level, service_tier, custom_args });

/** An agent's runtime, unless that was deleted, and then its fallbacks in order. */
export const allRuntimeIds = (agent: { runtime_id: string | null; fallback_runtimes?: FallbackRuntime[] }): string[] =>
  [agent, ...(agent.fallback_runtimes ?? [])].flatMap(({ runtime_id }) => runtime_id ?? []);

/** Restoring an agent puts it back on its runtimes, so it takes someone who may use them all. */
export const restoreNeedsOwnerOf = (runtime: Runtime): string =>
  `The agent's runtime ${called(runtime)} is private, so only that runtime's owner can restore the agent there. ` +
  'Ask them, or first move the agent to another runtime.';

export const ownersOf = (runtimes: { owner_id: string }[]): string[] => [
  ...new Set(runtimes.map(({ owner_id }) => owner_id)),
];

/** An agent's runtime and its fallbacks. */
export type Placed = Parameters<typeof allRuntimeIds>[0];

/** Finds each runtime once, and returns a way to look up those of any of these agents. */
export async function loadRuntimesOf<Found>(
  agents: Placed[],
  find: (runtimeId: string) => Promise<Found | null>,
): Promise<(agent: Placed) => Found[]> {
  const ids = [...new Set(agents.flatMap(allRuntimeIds))];
  const found = await Promise.all(ids.map(find));
  const byId = new Map(ids.map((id, index) => [id, found[index]]));
  return (agent) => allRuntimeIds(agent).flatMap((id) => byId.get(id) ?? []);
}
