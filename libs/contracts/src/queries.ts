import type { Member, Person, Run } from './actors.js';
import type { Agent } from './api/agents.js';
import type { Runtime } from './api/runtimes.js';
import type { McpServers } from './mcp.js';
import type { ServiceName } from './operation.js';

/** A request from one service to another. No transport exposes it, and its input is trusted. */
export interface Query<In = never, Out = unknown> {
  kind: 'query';
  name: string;
  service: ServiceName;
  subject: string;
  /** Never set: it carries the types. */
  signature?: (input: In) => Out;
}

export type QueryInput<Q> = Q extends Query<infer In> ? In : never;

export const QUERIES: Query[] = [];

function query<In, Out>(service: ServiceName, name: string): Query<In, Out> {
  const declared: Query<In, Out> = { kind: 'query', name, service, subject: `query.${service}.${name}` };
  QUERIES.push(declared);
  return declared;
}

/** Who may run an agent besides its owner. */
export interface AgentAccess {
  everyone: boolean;
  member_ids: string[];
}

export interface AgentGrant extends AgentAccess {
  agent_id: string;
  owner_id: string;
  /** Orders and pages a workspace's agents. */
  position: string;
}

/** With a workspace, by id or slug, the answer is a member of it or `workspace_not_found`. */
export const authenticatePerson = query<{ token: string; workspace?: string }, Person | Member>(
  'access',
  'authenticatePerson',
);

/** Creates the first owner and workspace if there is nobody yet, and issues a one-time sign-in code. */
export const issueSignInCode = query<{ email?: string; name?: string }, { code: string; email: string }>(
  'access',
  'issueSignInCode',
);

export interface EnrolledWorkspaces {
  owner_id: string;
  daemon_id: string;
  workspace_ids: string[];
}
export const describeMachine = query<{ machine_id: string }, EnrolledWorkspaces | null>('access', 'describeMachine');

/** Written before the agent's own row, so it leaves no audit record. */
export const createGrant = query<{ actor: Member; agent_id: string; access: AgentAccess }, AgentGrant>(
  'access',
  'createGrant',
);
export const changeGrant = query<
  { actor: Member; agent_id: string; access: AgentAccess },
  { grant: AgentGrant; changed: boolean }
>('access', 'changeGrant');
export const dropGrants = query<{ agent_ids: string[] }, null>('access', 'dropGrants');

/** The grants of the agents this member can see, in list order. */
export const visibleGrants = query<
  { actor: Member; agent_ids?: string[]; after?: string; limit?: number },
  AgentGrant[]
>('access', 'visibleGrants');

export interface RunCheck {
  owner_id: string;
  /** Those of the given people who may run the agent now. */
  allowed_ids: string[];
  /** Whether the given machine, if any, is still enrolled in the workspace. */
  machine_enrolled: boolean;
  workspace_context: string;
}
export const checkRun = query<
  { workspace_id: string; agent_id: string; user_ids: string[]; machine_id?: string },
  RunCheck | null
>('access', 'checkRun');

/** What the scheduler needs to queue an agent's work. */
export interface AgentPlacement {
  agent_id: string;
  workspace_id: string;
  runtime_id: string;
  max_concurrent_tasks: number;
  revision: number;
}

/** What a run is given. The description is left out on purpose. */
export interface RunConfiguration extends AgentPlacement {
  name: string;
  instructions: string;
  model: string;
  thinking_level: string;
  custom_args: string[];
  custom_env: Record<string, string>;
}

interface AgentKey {
  workspace_id: string;
  agent_id: string;
}
export const placeAgent = query<AgentKey, AgentPlacement | null>('agent-config', 'placeAgent');
export const configureRun = query<AgentKey, RunConfiguration | null>('agent-config', 'configureRun');

/** With no actor it is part of a creation, and leaves no audit record of its own. */
export const replaceAgentServers = query<AgentKey & { servers: McpServers | null; actor?: Member }, null>(
  'mcp-registry',
  'replaceAgentServers',
);
export const dropAgentServers = query<{ agent_ids: string[] }, null>('mcp-registry', 'dropAgentServers');
export const agentsWithServers = query<{ agent_ids: string[] }, string[]>('mcp-registry', 'agentsWithServers');
/** Null when the tool should load its own configuration untouched. */
export const serversForRun = query<AgentKey, McpServers | null>('mcp-registry', 'serversForRun');

export const authenticateRun = query<{ token: string }, Run>('run-scheduler', 'authenticateRun');
export const findRuntime = query<{ workspace_id: string; runtime_id: string }, Runtime | null>(
  'run-scheduler',
  'findRuntime',
);
/** One answer for each agent, in order. */
export const agentActivity = query<
  { agents: { agent_id: string; runtime_id: string }[] },
  Pick<Agent, 'status' | 'runtime_mode'>[]
>('run-scheduler', 'agentActivity');
