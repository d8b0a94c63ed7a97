import type { Member, Person, RunActor } from './actors.js';
import type { Agent } from './api/agent-shapes.js';
import type { AgentBudget } from './api/budget-shapes.js';
import type { FallbackRuntime } from './api/fallback-shapes.js';
import type { McpServerSummary } from './api/mcp.js';
import type { Model, Runtime, RuntimeMode } from './api/runtimes.js';
import type { Network } from './api/sandbox-shapes.js';
import type { SkillHash } from './api/tasks.js';
import type { BrokerPart, BrokerRequest } from './broker.js';
import type { McpServers, RunServers } from './mcp.js';
import type { ServiceName } from './operation.js';
import type { ToolSettings } from './tool-settings.js';
import type { PreparedPrompt, ChangeNote, TurnOutcome, TurnRequest } from './turns.js';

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

function queriesOf(service: ServiceName) {
  return <In, Out = null>(name: string): Query<In, Out> => {
    const declared: Query<In, Out> = { kind: 'query', name, service, subject: `query.${service}.${name}` };
    QUERIES.push(declared);
    return declared;
  };
}

const access = queriesOf('access');
const agentConfig = queriesOf('agent-config');
const mcpRegistry = queriesOf('mcp-registry');
const scheduler = queriesOf('run-scheduler');
const collab = queriesOf('collab');
const audit = queriesOf('audit');

interface AgentKey {
  workspace_id: string;
  agent_id: string;
}

interface RuntimeKey {
  workspace_id: string;
  runtime_id: string;
}

interface OnAgent {
  actor: Member;
  agent_id: string;
}

/** With a workspace, by id or slug, the answer is a member of it or `workspace_not_found`. */
export const authenticatePerson = access<{ token: string; workspace?: string }, Person | Member>('authenticatePerson');

/** Creates the first owner and workspace if there is nobody yet, and issues a one-time sign-in code. */
export const issueSignInCode = access<{ email?: string }, { code: string }>('issueSignInCode');

/** Lets whoever next signs in through the provider with this address have its account. */
export const unlinkIdentity = access<{ email: string }, object>('unlinkIdentity');

export interface EnrolledWorkspaces {
  owner_id: string;
  daemon_id: string;
  mode: RuntimeMode;
  workspace_ids: string[];
}
export const describeMachine = access<{ machine_id: string }, EnrolledWorkspaces | null>('describeMachine');

/** Who may run an agent besides its owner. */
export interface AgentAccess {
  everyone: boolean;
  member_ids: string[];
}

export interface AgentGrant extends AgentAccess {
  agent_id: string;
  owner_id: string;
  /** Whether the member who asked may run it. */
  may_run: boolean;
  /** Orders and pages a workspace's agents. */
  position: string;
}

/** Written before the agent's own row, so it leaves no audit record. */
export const createGrant = access<OnAgent & { access: AgentAccess }>('createGrant');
/** With `only_narrow` the whole change is judged, and only the part that takes Access away is made. */
export const changeGrant = access<OnAgent & { access: AgentAccess; only_narrow?: boolean }, { changed: boolean }>(
  'changeGrant',
);
export const dropGrants = access<{ agent_ids: string[] }>('dropGrants');

/** The grants of the agents this member can see, in list order. */
export const visibleGrants = access<
  { actor: Member; agent_ids?: string[]; after?: string; limit?: number },
  AgentGrant[]
>('visibleGrants');

export interface RunCheck {
  owner_id: string;
  /** Of the people asked about, these may run the agent now. */
  allowed_ids: string[];
  /** Whether the given machine, if any, is still enrolled in the workspace. */
  machine_enrolled: boolean;
  workspace_context: string;
  workspace_network: Network;
}
/** A hidden agent has no grant: `hidden_owner_id` names the one person who may run it. */
export const checkRun = access<
  AgentKey & { user_ids: string[]; machine_id?: string; hidden_owner_id?: string | null },
  RunCheck | null
>('checkRun');

export interface WorkspaceFacts {
  issue_prefix: string;
  max_chain_links: number;
  max_chain_runs: number;
  network: Network;
  people: { id: string; name: string; is_member: boolean }[];
  grants: { agent_id: string; owner_id: string; may_run: boolean }[];
}
/** `may_run` is judged for `user_id`. Null in place of ids means every member, or every agent that person may run. */
export const describeWorkspace = access<
  { workspace_id: string; user_id: string | null; user_ids: string[] | null; agent_ids: string[] | null },
  WorkspaceFacts
>('describeWorkspace');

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
  skills: SkillHash[];
  inherit_runtime_mcp: boolean;
  network: Network;
  allowed_hosts: string[];
}

export const placeAgent = agentConfig<AgentKey, AgentPlacement | null>('placeAgent');
export const describeAgents = agentConfig<
  { workspace_id: string; agent_ids: string[] },
  (AgentPlacement & { name: string; avatar_url: string })[]
>('describeAgents');
export const configureRun = agentConfig<AgentKey, RunConfiguration | null>('configureRun');
/** For each runtime that has any: how many agents name it, and how many that are not archived have it as their first. */
export const countAgents = agentConfig<
  { runtime_ids: string[] },
  { runtime_id: string; total: number; active: number }[]
>('countAgents');
export const unbindAgents = agentConfig<RuntimeKey & { actor: Member }>('unbindAgents');
/** Fails unless the member sees the agent or, with `manage`, manages it. */
export const reachAgent = agentConfig<
  OnAgent & { manage: boolean },
  Pick<RunConfiguration, 'runtime_id' | 'fallback_runtimes' | 'inherit_runtime_mcp'> & { owner_id: string }
>('reachAgent');
/** Makes a revision for a change that another service has stored. */
export const noteChange = agentConfig<OnAgent & { field: string }>('noteChange');

/** With no actor it is part of a creation, and leaves no audit record of its own. */
export const replaceAgentServers = mcpRegistry<AgentKey & { servers: McpServers | null; actor?: Member }>(
  'replaceAgentServers',
);
/** By agent id, for those that have any: the names of its own servers, and its assignments. */
export const serverNamesOf = mcpRegistry<
  { agent_ids: string[] },
  Record<string, { own: string[]; assigned: { name: string; enabled: boolean }[] }>
>('serverNamesOf');
export const dropAgentServers = mcpRegistry<{ agent_ids: string[] }>('dropAgentServers');
export const agentsWithServers = mcpRegistry<{ agent_ids: string[] }, string[]>('agentsWithServers');
/** Whoever sends them to the runtime's machine records each delivery. */
export const serversForRun = mcpRegistry<AgentKey & RuntimeKey, RunServers>('runServers');
/** For a check with no run: `servers` leaves out the brokered ones, and the deliveries are already recorded. */
export const serversForCheck = mcpRegistry<OnAgent & { runtime_id: string; takes_mcp_servers: boolean }, RunServers>(
  'serversForCheck',
);
/** Asks one of an agent's brokered servers for its tools, from the server and with no run. It takes at most 8 s. */
export const listBrokeredTools = mcpRegistry<
  { agent_id: string; server_id: string },
  { tools: string[] } | { problem: string }
>('listBrokeredTools');
/** Answers with the reply's first part. `exchangeSubject` gives the rest. */
export const openExchange = mcpRegistry<BrokerRequest, BrokerPart>('openExchange');

export const authenticateRun = scheduler<{ token: string }, RunActor>('authenticateRun');
/**
 * `models` is the last list that was read, which may be none. Whoever would refuse an offline runtime sets `awaits_return`,
 * which gives one that has only just gone a moment to come back.
 */
export const findRuntime = scheduler<RuntimeKey & { awaits_return?: boolean }, (Runtime & { models: Model[] }) | null>(
  'findRuntime',
);
/** The reply has one answer for each agent, in the order asked. */
export const agentActivity = scheduler<
  { agents: { agent_id: string; runtime_id: string | null; fallback_ids: string[] }[] },
  Pick<Agent, 'status' | 'runtime_mode' | 'running_tasks' | 'queued_tasks'>[]
>('agentActivity');
/** Moves the agent's waiting work with it, or cancels its tasks if it can no longer run. */
export const followPlacement = scheduler<AgentPlacement & { actor?: Member }>('followPlacement');
/** Read from the live daemon. */
export const inheritedServers = scheduler<RuntimeKey, (McpServerSummary & { enabled: boolean })[]>('inheritedServers');
/** A zip, in base64, from the live daemon of a runtime that the member owns. */
export const packRuntimeSkill = scheduler<{ actor: Member; runtime_id: string; name: string }, string>(
  'packRuntimeSkill',
);

/** Queues them in order, and passes over those it has. Answers with those that wait behind another of their conversation. */
export const queueTurns = scheduler<{ turns: TurnRequest[] }, string[]>('queueTurns');
/** The tasks of these turns, oldest first. */
export const readTurns = scheduler<{ turn_ids: string[] }, TurnOutcome[]>('readTurns');
/** Gives an issue's waiting tasks its new priority. */
export const prioritiseTurns = scheduler<{ issue_id: string; priority: number }, null>('prioritiseTurns');
/** Cancels the tasks of an issue or a chat. With `erase`, the answer is false until all their words are gone. */
export const endTurns = scheduler<
  { of: 'issue' | 'chat'; id: string; error?: string; erase?: boolean; actor?: Member },
  boolean
>('endTurns');

/** From then on, no comment is merged into the turn. Null if all that asked for it has been deleted. */
export const preparePrompt = collab<{ turn_id: string; bookmark: number | null }, PreparedPrompt | null>('briefTurn');
/** Fails if the turn's issue or chat is deleted, its chat archived, or its message taken back. */
export const checkTurn = collab<{ turn_id: string }>('checkTurn');
/** Those of these issues, chats and drafts whose directories may go: they were closed, submitted or deleted over a day ago. */
export const longFinished = collab<{ ids: string[] }, string[]>('longFinished');
/** The URL as the workspace has it. Fails if the workspace has no such repository. */
export const findRepository = collab<{ workspace_id: string; url: string }, string>('findRepository');
export const closeDraft = collab<{ workspace_id: string; user_id: string; draft_id: string }>('closeDraft');
/** With `missed`, some changes went unnoted, and every live stream is reset. */
export const noteChanges = collab<{ notes: (ChangeNote & { workspace_id: string })[]; missed: boolean }>('noteChanges');

/** Each seals again, under the first key, a batch of what it stores under any other. Zero means that none is left. */
export const RESEAL = {
  'agent-config': agentConfig<{ key_id: string }, number>('reseal'),
  'mcp-registry': mcpRegistry<{ key_id: string }, number>('reseal'),
  'run-scheduler': scheduler<{ key_id: string }, number>('reseal'),
  audit: audit<{ key_id: string }, number>('reseal'),
};

/** Asking one of these twice does no harm, so one that is lost with its replica is sent again. */
export const REPEATABLE_QUERIES = new Set<Query>([
  authenticatePerson,
  describeMachine,
  visibleGrants,
  checkRun,
  describeWorkspace,
  placeAgent,
  describeAgents,
  configureRun,
  countAgents,
  reachAgent,
  agentsWithServers,
  serversForRun,
  listBrokeredTools,
  authenticateRun,
  findRuntime,
  agentActivity,
  queueTurns,
  readTurns,
  preparePrompt,
  checkTurn,
  longFinished,
  findRepository,
]);
