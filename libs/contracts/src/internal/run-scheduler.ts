import type { Member, RunActor } from '../actors.js';
import type { Agent } from '../api/agent-shapes.js';
import type { McpServerSummary } from '../api/mcp.js';
import type { Model, Runtime } from '../api/runtimes.js';
import type { OriginRef } from '../origins.js';
import type { ReadOutcomes, StartRun, TaskOutcome } from '../runs.js';
import type { WaitReason } from '../task-states.js';
import type { AgentPlacement } from './agent-config.js';
import { declarationsOf } from './declarations.js';
import type { RuntimeKey } from './keys.js';

const { read, command, handlers } = declarationsOf('run-scheduler');

export const authenticateRun = read<{ token: string }, RunActor>('authenticateRun');
/** Returns the secrets that a token's run was dispatched with, for masking what it writes. It fails as `authenticateRun` does. */
export const secretsOfRunToken = read<{ token: string }, string[]>('secretsOfRunToken');
/**
 * `models` is the last list that was read, which may be none. Whoever would refuse an offline runtime sets `awaits_return`,
 * which gives one that has only just gone a moment to come back.
 */
export const findRuntime = read<RuntimeKey & { awaits_return?: boolean }, (Runtime & { models: Model[] }) | null>(
  'findRuntime',
);
export interface PlacedAgent {
  placement: AgentPlacement;
  owner_id: string;
  /** With this, the answer is about a task of that conversation. Otherwise it is about one that begins a new one. */
  conversation_id?: string;
}
export type AgentActivity = Pick<Agent, 'status' | 'wait_reason' | 'runtime_mode' | 'running_tasks' | 'queued_tasks'>;
/** Says how busy each agent is, and whether a new task would start now. The answers come in the order asked. */
export const agentActivity = read<{ agents: PlacedAgent[] }, (AgentActivity & RunStart)[]>('agentActivity');
/** Moves the agent's waiting work with it, or cancels its tasks if it can no longer run. */
export const followPlacement = command<AgentPlacement & { actor?: Member }>('followPlacement', { once: true });
/** Read from the live daemon. */
export const inheritedServers = read<RuntimeKey, (McpServerSummary & { enabled: boolean })[]>('inheritedServers');
/** A zip, in base64, from the live daemon of a runtime that the member owns. */
export const packRuntimeSkill = read<{ actor: Member; runtime_id: string; name: string }, string>('packRuntimeSkill');

export interface RunStart {
  /** An earlier task of its conversation comes first, whatever else it may wait for. */
  waits_for_conversation: boolean;
  wait_reason?: WaitReason;
}
/** Queues a task, unless one with its id exists. The answer says what a new one has to wait for. */
export const startRun = command<StartRun, RunStart>('startRun');
/** Reads, oldest first, the given tasks with their retries, or the latest `MAX_OUTCOMES_OF_ORIGIN` tasks of an origin. */
export const readOutcomes = read<ReadOutcomes, TaskOutcome[]>('readOutcomes');
/** Gives the waiting tasks of an origin a new priority. */
export const prioritiseByOrigin = command<{ origin: OriginRef; priority: number }>('prioritiseByOrigin');
/** Cancels the unfinished tasks of an origin. `error` says why, unless a person simply asked for it. */
export const cancelByOrigin = command<{ origin: OriginRef; error?: string; actor?: Member }>('cancelByOrigin');
/** Cancels the tasks of an origin, and deletes their prompts, results and transcripts. What they say later is not stored. */
export const eraseByOrigin = command<{ origin: OriginRef; error: string; actor?: Member }>('eraseByOrigin');

export const schedulerHandlers = handlers({
  withdrawMachine: ['machine.revoked'],
  deactivateRuntimes: ['member.removed'],
  followAgent: ['agent.updated', 'agent.archived'],
  followOwner: ['agent.owner_changed'],
  followWorkspace: ['workspace.updated'],
  reconsiderWaitingWork: [
    'runtime.presence_changed',
    'runtime.visibility_changed',
    'runtime.deactivated',
    'runtime.deleted',
    'workspace.budget_changed',
  ],
  stopEarlierWork: ['member.removed', 'member.handed_over', 'member.identity_linked'],
  forgetWorkspace: ['workspace.deleted'],
});
