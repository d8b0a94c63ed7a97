/** These rules say which of its runtimes gets an agent's work. */
import type { Network, Obstacle, PassedOver } from '@retinue/contracts';
import type { AgentState, RuntimeState } from './agent-state.js';

type NetworkWishes = Pick<AgentState, 'network' | 'workspace_network'>;
type Host = Pick<RuntimeState, 'sandbox'>;

/** A run gets the narrowest network that its agent, its workspace or its machine asks for. */
export const networkOn = ({ sandbox }: Host, { network, workspace_network }: NetworkWishes): Network =>
  [network, workspace_network, sandbox?.network].includes('restricted') ? 'restricted' : 'internet';

export const lacksSandbox = (runtime: Host, agent: NetworkWishes): boolean =>
  networkOn(runtime, agent) === 'restricted' && !runtime.sandbox?.guarantees.includes('network');

export const isOnline = (runtime: RuntimeState | undefined): boolean => runtime?.offline_for_ms === null;

/** A barrier rules a runtime out, where a cooldown only makes it a worse choice. */
export function barrierOn(runtime: RuntimeState | undefined, agent: AgentState): Obstacle | null {
  if (!runtime || !isOnline(runtime)) return 'offline';
  if (runtime.visibility === 'private' && runtime.owner_id !== agent.owner_id) return 'private';
  return lacksSandbox(runtime, agent) ? 'sandbox_missing' : null;
}

const obstacleOn = (runtime: RuntimeState, agent: AgentState): Obstacle | null =>
  barrierOn(runtime, agent) ?? runtime.cooldown;

/** Lists the runtimes that have no obstacle. One that is only busy is among them, and so keeps its work. */
export const freeRuntimes = (agent: AgentState): RuntimeState[] =>
  agent.runtimes.filter((runtime) => !obstacleOn(runtime, agent));

/** Chooses the first runtime with no obstacle, or else the first that can be tried at all, or else the agent's own. */
export const chooseRuntime = (agent: AgentState): RuntimeState | undefined =>
  freeRuntimes(agent)[0] ?? agent.runtimes.find((runtime) => !barrierOn(runtime, agent)) ?? agent.runtimes[0];

/** Says why each runtime before the chosen one did not get the work. */
export const passedOverFor = (chosen: RuntimeState, agent: AgentState): PassedOver[] =>
  agent.runtimes.slice(0, agent.runtimes.indexOf(chosen)).map((runtime) => ({
    runtime_id: runtime.runtime_id,
    runtime_name: runtime.runtime_name,
    reason: obstacleOn(runtime, agent)!,
  }));
