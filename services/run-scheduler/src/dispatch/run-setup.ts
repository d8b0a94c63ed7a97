import {
  toolSettingsOf,
  type RunCheck,
  type RunConfiguration,
  type RunServers,
  type RunSetup,
  type Runtime,
  type RuntimeMetadata,
  type SandboxPolicy,
} from '@retinue/contracts';
import { toolById } from '@retinue/harnesses';

/** The narrowest of what the agent, its workspace and the machine ask for. Undefined if the runtime cannot hold that. */
export function sandboxFor(
  { network, allowed_hosts }: RunConfiguration,
  { workspace_network }: RunCheck,
  { sandbox: machine }: RuntimeMetadata,
): SandboxPolicy | undefined {
  if (![network, workspace_network, machine?.network].includes('restricted'))
    return { network: 'internet', allowed_hosts: [] };
  return machine?.guarantees.includes('network') ? { network: 'restricted', allowed_hosts } : undefined;
}

export interface SetupTerms {
  agent: RunConfiguration;
  mcp: RunServers;
  access: RunCheck;
  sandbox: SandboxPolicy;
}

/** What a machine is given of an agent, for a run and for a check alike. */
export function setupOf(
  {
    workspace_id,
    provider,
    runtime_mode,
    owner_id,
  }: Pick<Runtime, 'workspace_id' | 'provider' | 'runtime_mode' | 'owner_id'>,
  { agent, mcp: { servers, notices }, access, sandbox }: SetupTerms,
  originator_id: string,
): Omit<RunSetup, 'task_id' | 'token'> {
  const takesServers = toolById(provider)?.managedMcp;
  const ownsMachine = (userId: string): boolean => runtime_mode === 'local' && userId === owner_id;
  return {
    ...toolSettingsOf(agent),
    workspace_id,
    workspace_context: access.workspace_context,
    agent_id: agent.agent_id,
    agent_name: agent.name,
    custom_env: agent.custom_env,
    mcp_servers: takesServers ? servers : null,
    unusable_mcp_servers: takesServers ? [] : Object.keys(servers ?? {}),
    mcp_notices: takesServers ? notices : [],
    inherit_mcp: agent.inherit_runtime_mcp && runtime_mode === 'local',
    skills: agent.skills,
    sandbox,
    originator_id,
    machine_owners: { agent: ownsMachine(access.owner_id), run: ownsMachine(originator_id) },
  };
}
