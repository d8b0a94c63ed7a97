import { DEFAULT_TOOL_SETTINGS, type RunConfiguration } from '@retinue/contracts';

/** The Agent Builder is the bare tool. All that it is told comes with its task. */
export const hiddenAgentOn = (
  agent: Pick<RunConfiguration, 'agent_id' | 'workspace_id' | 'runtime_id'>,
): RunConfiguration => ({
  ...DEFAULT_TOOL_SETTINGS,
  agent_id: agent.agent_id,
  workspace_id: agent.workspace_id,
  runtime_id: agent.runtime_id,
  name: 'Agent Builder',
  archived: false,
  max_concurrent_tasks: 1,
  revision: 1,
  custom_env: {},
  secrets_approved_for: null,
  skills: [],
  inherit_runtime_mcp: false,
  network: 'internet',
  allowed_hosts: [],
});
