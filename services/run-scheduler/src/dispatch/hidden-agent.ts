import type { RunConfiguration } from '@retinue/contracts';

/** The Agent Builder is the bare tool. All that it is told comes with its task. */
export const hiddenAgentOn = (
  lane: Pick<RunConfiguration, 'agent_id' | 'workspace_id' | 'runtime_id'>,
): RunConfiguration => ({
  agent_id: lane.agent_id,
  workspace_id: lane.workspace_id,
  runtime_id: lane.runtime_id,
  name: 'Agent Builder',
  archived: false,
  max_concurrent_tasks: 1,
  revision: 1,
  instructions: '',
  model: '',
  thinking_level: '',
  service_tier: '',
  custom_args: [],
  custom_env: {},
  skills: [],
  disabled_runtime_skills: [],
  inherit_runtime_mcp: false,
});
