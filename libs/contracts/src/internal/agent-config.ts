import type { Member } from '../actors.js';
import type { AgentBudget } from '../api/budget-shapes.js';
import type { FallbackRuntime } from '../api/fallback-shapes.js';
import type { Network } from '../api/sandbox-shapes.js';
import type { SkillHash } from '../api/tasks.js';
import type { ToolSettings } from '../tool-settings.js';
import { declarationsOf } from './declarations.js';
import type { AgentKey, OnAgent, RuntimeKey } from './keys.js';

const { read, command, handlers } = declarationsOf('agent-config');

/** What the scheduler needs to queue an agent's work. */
export interface AgentPlacement extends AgentKey {
  /** The id is null if the agent's runtime was deleted. */
  runtime_id: string | null;
  fallback_runtimes?: FallbackRuntime[];
  budget?: AgentBudget;
  network?: Network;
  archived: boolean;
  max_concurrent_tasks: number;
  revision: number;
}

/** What a run is given. The description is left out on purpose. */
export interface RunConfiguration extends AgentPlacement, ToolSettings {
  name: string;
  custom_env: Record<string, string>;
  /** Only these people's machines get the secrets that the agent's owner did not set. Null approves all its runtimes. */
  secrets_approved_for: string[] | null;
  skills: SkillHash[];
  inherit_runtime_mcp: boolean;
  network: Network;
  allowed_hosts: string[];
}

export const isApprovedFor = (
  { secrets_approved_for }: Pick<RunConfiguration, 'secrets_approved_for'>,
  machineOwnerId: string,
): boolean => secrets_approved_for?.includes(machineOwnerId) ?? true;

export const placeAgent = read<AgentKey, AgentPlacement | null>('placeAgent');
export const describeAgents = read<
  { workspace_id: string; agent_ids: string[] },
  (AgentPlacement & { name: string; avatar_url: string })[]
>('describeAgents');
export const configureRun = read<AgentKey, RunConfiguration | null>('configureRun');
/** For each runtime that has any: how many agents name it, and how many that are not archived have it as their first. */
export const countAgents = read<{ runtime_ids: string[] }, { runtime_id: string; total: number; active: number }[]>(
  'countAgents',
);
export const unbindAgents = command<RuntimeKey & { actor: Member }>('unbindAgents', { once: true });
/** Fails unless the member sees the agent or, with `manage`, manages it. */
export const reachAgent = read<
  OnAgent & { manage: boolean },
  Pick<RunConfiguration, 'runtime_id' | 'fallback_runtimes' | 'inherit_runtime_mcp' | 'secrets_approved_for'> & {
    owner_id: string;
  }
>('reachAgent');
/** Makes a revision for a change that another service has stored. */
export const noteChange = command<OnAgent & { field: string }>('noteChange', { once: true });

export const agentConfigHandlers = handlers({
  archiveAgentsOfRuntime: ['runtime.deactivated'],
  unbindAgentsOfRuntime: ['runtime.deleted'],
  stopAwaitingSecrets: ['agent.updated'],
  forgetWorkspace: ['workspace.deleted'],
});
