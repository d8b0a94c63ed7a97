import {
  isApprovedFor,
  serversSetByOthers,
  settingsOnFallback,
  toolSettingsOf,
  type RunCheck,
  type RunConfiguration,
  type RunServers,
  type RunSetup,
} from '@retinue/contracts';
import { toolById } from '@retinue/harnesses';
import type { RuntimeState } from '../runs/admission/agent-state.js';
import { networkOn } from '../runs/admission/runtime-choice.js';

/** The owning services give these for each pick-up and each check. */
export interface SetupTerms {
  configuration: RunConfiguration;
  mcp: RunServers;
  access: RunCheck;
}

/** Gives the agent's configuration as it applies on one of its runtimes, or nothing if that is none of them. */
export function configurationOn(runtimeId: string, agent: RunConfiguration): RunConfiguration | undefined {
  if (agent.runtime_id === runtimeId) return agent;
  const fallback = agent.runtime_id && agent.fallback_runtimes?.find(({ runtime_id }) => runtime_id === runtimeId);
  return fallback ? { ...agent, ...settingsOnFallback(agent, fallback) } : undefined;
}

/** A machine's owner can read all that is sent to it, so secrets that someone else set go only where an admin let them. */
function withApprovedSecrets(machineOwnerId: string, { configuration: agent, mcp, access }: SetupTerms) {
  const { custom_env } = agent;
  if (isApprovedFor(agent, machineOwnerId)) return { custom_env, servers: mcp.servers, withheld: [] };
  const waiting = serversSetByOthers(mcp.own_authors, access.owner_id);
  const withheld = waiting.map(
    (name) => `The MCP server "${name}" is left out: an admin has yet to approve it for this machine.`,
  );
  if (Object.keys(custom_env).length > 0)
    withheld.push("The agent's variables are left out: an admin has yet to approve them for this machine.");
  const servers =
    mcp.servers && Object.fromEntries(Object.entries(mcp.servers).filter(([name]) => !waiting.includes(name)));
  return { custom_env: {}, servers, withheld };
}

/** Works out what a machine is given of an agent, for a run and for a check alike. */
export function setupOf(
  runtime: Pick<RuntimeState, 'provider' | 'runtime_mode' | 'owner_id' | 'sandbox'>,
  terms: SetupTerms,
  originator_id: string,
): Omit<RunSetup, 'task_id' | 'token'> {
  const { configuration: agent, mcp, access } = terms;
  const { custom_env, servers, withheld } = withApprovedSecrets(runtime.owner_id, terms);
  const takesServers = toolById(runtime.provider)?.managedMcp;
  const ownsMachine = (userId: string): boolean => runtime.runtime_mode === 'local' && userId === runtime.owner_id;
  const network = networkOn(runtime, { ...access, network: agent.network });
  return {
    ...toolSettingsOf(agent),
    workspace_id: agent.workspace_id,
    workspace_context: access.workspace_context,
    agent_id: agent.agent_id,
    agent_name: agent.name,
    custom_env,
    mcp_servers: takesServers ? servers : null,
    unusable_mcp_servers: takesServers ? [] : Object.keys(servers ?? {}),
    mcp_notices: [...withheld, ...(takesServers ? mcp.notices : [])],
    inherit_mcp: agent.inherit_runtime_mcp && runtime.runtime_mode === 'local',
    skills: agent.skills,
    sandbox: { network, allowed_hosts: network === 'restricted' ? agent.allowed_hosts : [] },
    originator_id,
    machine_owners: { agent: ownsMachine(access.owner_id), run: ownsMachine(originator_id) },
  };
}
