/** These are the facts about an agent by which its tasks are admitted. `readAgentStates` loads them. */
import type { MachineSandbox, Network, Obstacle, Runtime } from '@retinue/contracts';
import type { BudgetStatus } from '../../budgets/caps.js';

export interface RuntimeState extends Pick<
  Runtime,
  'machine_id' | 'provider' | 'profile_id' | 'runtime_mode' | 'owner_id' | 'visibility'
> {
  runtime_id: string;
  runtime_name: string;
  boot_id: string;
  /** This is null while the runtime is online. */
  offline_for_ms: number | null;
  /** This is null for a daemon that says nothing of its sandbox. */
  sandbox: Pick<MachineSandbox, 'network' | 'guarantees'> | null;
  /** A recent failure of this agent here gives this reason to prefer another runtime. */
  cooldown: Obstacle | null;
  /** The runtime's machine can take this many more tasks. */
  free_slots: number;
}

export interface AgentState {
  agent_id: string;
  workspace_id: string;
  owner_id: string;
  hidden: boolean;
  revision: number;
  has_fallbacks: boolean;
  /** The agent's own runtime comes first, and then its fallbacks in order. Deleted ones are left out. */
  runtimes: RuntimeState[];
  /** The agent may run this many more tasks. */
  free_slots: number;
  network: Network;
  workspace_network: Network;
  /** This is absent if neither the agent nor its workspace has a budget. */
  budget?: BudgetStatus;
}
