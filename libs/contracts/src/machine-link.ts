/**
 * What daemons and the scheduler say to each other. Every message is one-way and may be lost or repeated.
 * Reply subjects are never used: NATS does not check permissions on them.
 */
import type { Cap, ModelPrice } from './api/budget-shapes.js';
import type { Finding } from './api/checks.js';
import type { McpServerSummary } from './api/mcp.js';
import { ISOLATIONS, RuntimeMetadata, type Isolation, type Model, type RuntimeSkill } from './api/runtimes.js';
import { SandboxPolicy } from './api/sandbox-shapes.js';
import { MessageBody, type SkillHash } from './api/tasks.js';
import { MAX_INHERITED_SERVERS } from './api/tasks.js';
import { Usage } from './api/usage.js';
import type { McpServers } from './mcp.js';
import { bool, Field, id, int, list, message, oneOf, Optional, text } from './schema/index.js';
import { FAILURE_REASONS, type FailureReason } from './task-states.js';
import type { ToolSettings } from './tool-settings.js';

export const LINK_PATH = '/daemon';
/** A server refuses fields that it does not know, so this goes up whenever a daemon sends a new one. */
export const LINK_PROTOCOL = 3;
/** Goes up when the server comes to rely on something that daemons of this protocol do not do. */
export const OLDEST_LINK_PROTOCOL = 2;
export const MAX_MACHINE_TASKS = 1_000;
export const MAX_REPORT_RECORDS = 500;
export const MAX_SWEEP_CONVERSATIONS = 1_000;

export class DetectedTool {
  @Field(text({ min: 1, max: 100 })) provider!: string;
  /** What its runtime's name calls this computer. */
  @Field(text({ min: 1, max: 300 })) host!: string;
  @Field(message(RuntimeMetadata)) metadata!: RuntimeMetadata;
  /** For a custom profile: which, and the command that the machine's owner allowed. */
  @Optional(id()) profile_id?: string;
  @Optional(text({ max: 50_000 })) profile_fingerprint?: string;
}

/** Sent on connecting, on any change, and as the heartbeat. */
export class MachineStatus {
  @Field(int()) protocol!: number;
  /** This is the version of Retinue on the machine. */
  @Field(text({ max: 100 })) version!: string;
  /** New at each start of the daemon. A dispatch is for one boot, which is what starts it at most once. */
  @Field(id()) boot_id!: string;
  /** The NATS server and client ids, by which the scheduler recognises this connection's closing. */
  @Field(text({ max: 200 })) connection!: string;
  /** The daemon's own clock. It comes back in the answer, and means nothing to the server. */
  @Field(int({ max: Number.MAX_SAFE_INTEGER })) sent_at!: number;
  @Field(int({ min: 1, max: 3_600_000 })) heartbeat_ms!: number;
  @Field(bool()) accepting!: boolean;
  @Field(text({ max: 300 })) device_info!: string;
  @Field(int({ min: 1, max: MAX_MACHINE_TASKS })) max_concurrent_tasks!: number;
  @Field(list(message(DetectedTool), { max: 200 })) tools!: DetectedTool[];
  /** Tasks that are running here or have records still to deliver. */
  @Field(list(id(), { max: 10 * MAX_MACHINE_TASKS })) held!: string[];
}

class Started {
  @Field(text({ max: 4_096 })) work_dir!: string;
  @Optional(text({ max: 100 })) tool_version?: string;
  @Field(oneOf(ISOLATIONS)) isolation!: Isolation;
  /** The dispatch's policy, with what the machine adds. From protocol 3. */
  @Optional(message(SandboxPolicy)) sandbox?: SandboxPolicy;
  /** The process is the one that the conversation's last run left alive. */
  @Optional(bool()) warm?: boolean;
  /** The run has these servers of the machine's own configuration. */
  @Optional(list(text({ max: 1_000 }), { max: MAX_INHERITED_SERVERS })) inherited_mcp_servers?: string[];
}

export class Ended {
  @Field(oneOf(['completed', 'failed', 'cancelled'])) status!: 'completed' | 'failed' | 'cancelled';
  @Optional(text()) result?: string;
  @Optional(text()) error?: string;
  @Optional(oneOf(FAILURE_REASONS)) failure_reason?: FailureReason;
  @Optional(list(message(Usage), { max: 100 })) usage?: Usage[];
  /** The process stays alive for the next run, and holds the token with this SHA-256, in hex. */
  @Optional(text({ min: 64, max: 64 })) warm_token_hash?: string;
}

/** One entry of a run's log. Holds one of its fields; `ended` comes last, once the processes are gone. */
export class RunRecord {
  /** Comes first, where the dispatch has a `fallback`. The run begins only once the server has stored it. */
  @Optional(bool()) claimed?: boolean;
  @Optional(message(Started)) started?: Started;
  /** This is all of the run's usage so far. */
  @Optional(list(message(Usage), { max: 100 })) usage?: Usage[];
  @Optional(text({ max: 4_096 })) session_id?: string;
  /** The dispatch's branch as a checkout spells it, where the remote cannot take it as it is. */
  @Optional(text({ max: 1_000 })) branch?: string;
  @Optional(message(MessageBody)) message?: MessageBody;
  @Optional(message(Ended)) ended?: Ended;
}

export class RunReport {
  @Field(id()) task_id!: string;
  /** How many of the task's records come before these. */
  @Field(int()) offset!: number;
  @Field(list(message(RunRecord), { max: MAX_REPORT_RECORDS })) records!: RunRecord[];
}

/** Asks about the conversations that have a directory on the machine. */
export class Sweep {
  @Field(list(id(), { max: MAX_SWEEP_CONVERSATIONS })) conversation_ids!: string[];
}

/** The directory of an `open` conversation stays, a `closed` one's goes, and an `idle` one's goes once it is old. */
export type ConversationState = 'open' | 'closed' | 'idle';

export interface Uplink {
  status: MachineStatus;
  sweep: Sweep;
  report: RunReport;
  [answer: `answer.${string}`]: AnswerPart;
}

export interface Checkout {
  /** The URL is spelt as the workspace stores it. */
  url: string;
  /** A null ref means the default branch. */
  ref: string | null;
}

export interface Metering {
  caps: Cap[];
  prices: ModelPrice[];
}

/** What a tool is started with. */
export interface RunSetup extends ToolSettings {
  task_id: string;
  token: string;
  workspace_id: string;
  agent_id: string;
  agent_name: string;
  workspace_context: string;
  custom_env: Record<string, string>;
  mcp_servers: McpServers | null;
  /** The names of those that the agent kept when it moved to a tool that takes none. */
  unusable_mcp_servers?: string[];
  /** Why the server left others out, or the agent's variables. */
  mcp_notices?: string[];
  /** False if the agent has that switched off, and on a cloud runtime, whose own MCP servers no agent gets. */
  inherit_mcp: boolean;
  skills: SkillHash[];
  sandbox: SandboxPolicy;
  /** The person whom the run or check is for. */
  originator_id: string;
  /** Whether the agent, and the run, are those of the machine's owner. On a cloud runtime neither is. */
  machine_owners: { agent: boolean; run: boolean };
}

export interface Dispatch extends RunSetup {
  boot_id: string;
  conversation_id: string;
  provider: string;
  profile_id: string | null;
  prompt: string;
  /** To be checked out before the tool starts. */
  repository: Checkout | null;
  /** Every checkout of the conversation uses this branch. */
  branch: string;
  session_id: string | null;
  /** A tool has worked on this conversation before, so a new session has to be told what happened. */
  has_history: boolean;
  /** Another run may follow in this conversation, so the process is worth keeping. */
  may_continue: boolean;
  /** A live process may be reused only if it holds this token, which is then honoured for this task. */
  warm_token_hash: string | null;
  /** How long the run may go on with no word from the server. */
  grace_ms: number;
  /** The W3C trace context, if the task is traced. */
  traceparent?: string;
  /** The conversation's last run was on another machine, so its files are not here. */
  has_moved?: boolean;
  /** Set if the agent has fallbacks. With `patience_ms`, one is free, so a rate limit is waited out only that long. */
  fallback?: { patience_ms?: number };
  /** Metering is set if a budget applies. */
  metering?: Metering;
}

export interface Downlink {
  run: Dispatch;
  cancel: { task_id: string };
  question: Question;
  /** Asks whether one boot of the daemon is still there. It answers as it does a question with this id. */
  ping: { id: string; boot_id: string };
  sweep: { conversations: { id: string; state: ConversationState }[] };
  /** `stored` records are committed. After `closed` the server takes no more for this task. `caps` replace the run's. */
  ack: { task_id: string; stored: number; closed: boolean; caps?: Cap[] };
  /** Answers a status. `disowned` tasks are no longer this machine's. `least_grace_ms` is the shortest that a run is given. */
  sync: { boot_id: string; sent_at: number; disowned: string[]; least_grace_ms?: number; refusal?: string };
}

export const uplinkSubject = (machineId: string, kind: keyof Uplink | '>'): string => `machine.${machineId}.${kind}`;
export const downlinkSubject = (machineId: string, kind: keyof Downlink | '>'): string =>
  `dispatch.${machineId}.${kind}`;

/** Where NATS itself announces closed connections, inside Retinue's account. */
export const DISCONNECTS_SUBJECT = 'presence.disconnected';

/** What the server can ask a daemon about one of its tools, and what it answers. Only names leave the machine, except for a skill that its owner imports and the masked findings of a check. */
export interface Questions {
  models: { models: Model[] };
  mcp_servers: { servers: (McpServerSummary & { enabled: boolean })[] };
  skills: { skills: RuntimeSkill[] };
  /** A zip, in base64. */
  packed_skill: { archive: string };
  check: { findings: Finding[] };
}

/** No task has its id. */
export interface CheckOrder extends RunSetup {
  timeout_ms: number;
}

export interface Question {
  id: string;
  about: keyof Questions;
  provider: string;
  profile_id: string | null;
  skill?: string;
  check?: CheckOrder;
}

/** An answer's JSON travels in parts, since a skill is larger than a message. A failure is `{"error": …}`. */
export interface AnswerPart {
  text: string;
  last: boolean;
}
