import type { Member, RunActor } from '../actors.js';
import type { Agent } from '../api/agent-shapes.js';
import type { McpServerSummary } from '../api/mcp.js';
import type { Model, Runtime } from '../api/runtimes.js';
import type { TurnOutcome, TurnRequest } from '../turns.js';
import type { AgentPlacement } from './agent-config.js';
import { declarationsOf } from './declarations.js';
import type { RuntimeKey } from './keys.js';

const { read, command, handlers } = declarationsOf('run-scheduler');

export const authenticateRun = read<{ token: string }, RunActor>('authenticateRun');
/**
 * `models` is the last list that was read, which may be none. Whoever would refuse an offline runtime sets `awaits_return`,
 * which gives one that has only just gone a moment to come back.
 */
export const findRuntime = read<RuntimeKey & { awaits_return?: boolean }, (Runtime & { models: Model[] }) | null>(
  'findRuntime',
);
/** The reply has one answer for each agent, in the order asked. */
export const agentActivity = read<
  { agents: { agent_id: string; runtime_id: string | null; fallback_ids: string[] }[] },
  Pick<Agent, 'status' | 'runtime_mode' | 'running_tasks' | 'queued_tasks'>[]
>('agentActivity');
/** Moves the agent's waiting work with it, or cancels its tasks if it can no longer run. */
export const followPlacement = command<AgentPlacement & { actor?: Member }>('followPlacement', { once: true });
/** Read from the live daemon. */
export const inheritedServers = read<RuntimeKey, (McpServerSummary & { enabled: boolean })[]>('inheritedServers');
/** A zip, in base64, from the live daemon of a runtime that the member owns. */
export const packRuntimeSkill = read<{ actor: Member; runtime_id: string; name: string }, string>('packRuntimeSkill');

/** Queues them in order, and passes over those it has. Answers with those that wait behind another of their conversation. */
export const queueTurns = command<{ turns: TurnRequest[] }, string[]>('queueTurns');
/** The tasks of these turns, oldest first. */
export const readTurns = read<{ turn_ids: string[] }, TurnOutcome[]>('readTurns');
/** Gives an issue's waiting tasks its new priority. */
export const prioritiseTurns = command<{ issue_id: string; priority: number }, null>('prioritiseTurns');
/** Cancels the tasks of an issue or a chat. With `erase`, the answer is false until all their words are gone. */
export const endTurns = command<
  { of: 'issue' | 'chat'; id: string; error?: string; erase?: boolean; actor?: Member },
  boolean
>('endTurns');

export const schedulerHandlers = handlers({
  withdrawMachine: ['machine.revoked'],
  deactivateRuntimes: ['member.removed'],
  followAgent: ['agent.updated', 'agent.archived'],
  followWorkspace: ['workspace.updated'],
  stopEarlierWork: ['member.identity_linked'],
  forgetWorkspace: ['workspace.deleted'],
});
