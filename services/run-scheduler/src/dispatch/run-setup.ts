import {
  toolSettingsOf,
  type RunConfiguration,
  type RunServers,
  type RunSetup,
  type Runtime,
} from '@retinue/contracts';
import { toolById } from '@retinue/harnesses';

/** What a machine is given of an agent, for a run and for a check alike. */
export function setupOf(
  { workspace_id, provider, runtime_mode }: Pick<Runtime, 'workspace_id' | 'provider' | 'runtime_mode'>,
  agent: RunConfiguration,
  { servers, notices }: RunServers,
  workspace_context: string,
): Omit<RunSetup, 'task_id' | 'token'> {
  const takesServers = toolById(provider)?.managedMcp;
  return {
    ...toolSettingsOf(agent),
    workspace_id,
    workspace_context,
    agent_id: agent.agent_id,
    agent_name: agent.name,
    custom_env: agent.custom_env,
    mcp_servers: takesServers ? servers : null,
    unusable_mcp_servers: takesServers ? [] : Object.keys(servers ?? {}),
    mcp_notices: takesServers ? notices : [],
    inherit_mcp: agent.inherit_runtime_mcp && runtime_mode === 'local',
    skills: agent.skills,
    sandbox: { network: 'internet', allowed_hosts: [] },
    originator_id: agent.agent_id,
    machine_owners: { agent: false, run: false },
  };
}
