/**
 * An issue calls on agents in three steps. The `Planner` asks the other services, `fire` stores the turns in the
 * transaction of their source, and `outcomesOf` then waits for what the scheduler says of them.
 */
import type { Bus } from '@retinue/bus';
import {
  originatorOf,
  type Priority,
  type RunStart,
  type TriggerOutcome,
  type TriggerStatus,
} from '@retinue/contracts';
import { derivedId, type Sql, type Transaction } from '@retinue/store';
import type { KnownAgent } from '../directory.js';
import { forecastStarts } from '../turns/forecasts.js';
import { firstAnswer, startTurn, type TurnStart } from '../turns/scheduler-commands.js';
import { TurnRow } from '../turns/turn.entity.js';
import { isVouched, type Vouchers } from '../vouching/vouching.js';
import { nextLink } from './chains.js';
import { outcomeOf, type Call, type Plan, type Source } from './planner.js';
import { TriggerRow } from './trigger.entity.js';
import { insertOpenTurn, mergeIntoOpenTurn, type NewTrigger } from './triggers.queries.js';

/** A comment adds about this many characters to a prompt besides its text. */
const COMMENT_OVERHEAD = 300;

interface CallingIssue {
  id: string;
  number: number;
  title: string;
  vouched_by: Vouchers;
  priority: Priority;
  restarts: Record<string, string>;
}

interface Placed {
  status: TriggerStatus;
  turn_id?: string;
  /** Only a turn that is new has a command to start it. */
  start?: TurnStart;
}

export type FiredCall = Placed & { call: Call };

export const conversationOf = (issue: CallingIssue, agentId: string): string =>
  derivedId(issue.id, agentId, issue.restarts[agentId] ?? '');

const newTurnId = (source: Source, agentId: string): string => derivedId(source.id, agentId);

/** The transaction must hold the issue's lock. An agent that several calls name gets one turn. */
export async function fire(
  transaction: Transaction,
  plan: Plan,
  issue: CallingIssue,
  source: Source,
): Promise<FiredCall[]> {
  const fired: FiredCall[] = [];
  for (const call of plan.calls) {
    const placed = call.refusal
      ? { status: call.refusal }
      : (fired.find(({ call: earlier }) => earlier.agent === call.agent) ??
        (await placeInTurn(transaction, plan, call.agent!, issue, source)));
    fired.push({ ...placed, call });
  }
  return fired;
}

/** Reads what came of a source that was fired before. */
export async function recall({ manager }: Sql, { calls }: Plan, source: Source): Promise<FiredCall[]> {
  const triggers = await manager.findBy(TriggerRow, { source_id: source.id });
  return calls.flatMap((call): FiredCall[] => {
    const trigger = triggers.find(({ agent_id }) => agent_id === call.agent?.placement.agent_id);
    if (!trigger) return call.refusal ? [{ call, status: call.refusal }] : [];
    const { turn_id, agent_id } = trigger;
    return [{ call, turn_id, status: turn_id === newTurnId(source, agent_id) ? 'queued' : 'coalesced' }];
  });
}

/** A new turn is `deferred` if an earlier task of its conversation comes first. */
const outcomeGiven = ({ call, status, turn_id }: FiredCall, start: RunStart | undefined): TriggerOutcome => ({
  ...outcomeOf(call, start?.waits_for_conversation ? 'deferred' : status, turn_id),
  wait_reason: start?.wait_reason,
});

/** Call this after the commit. */
export const outcomesOf = (fired: FiredCall[]): Promise<TriggerOutcome[]> =>
  Promise.all(fired.map(async (one) => outcomeGiven(one, await firstAnswer(one.start))));

/** Says what `fire` and `outcomesOf` would come to now, and stores nothing. */
export async function foresee(
  sql: Sql,
  bus: Bus,
  { caller, calls }: Plan,
  issue: CallingIssue,
): Promise<TriggerOutcome[]> {
  const agents = calls.flatMap(({ agent, refusal }) =>
    refusal ? [] : [{ ...agent!, conversation_id: conversationOf(issue, agent!.placement.agent_id) }],
  );
  const [starts, openTurns] = await Promise.all([
    forecastStarts(bus, agents),
    sql.manager.findBy(TurnRow, { issue_id: issue.id, originator_id: originatorOf(caller), open: true }),
  ]);
  return calls.map((call) => {
    if (call.refusal) return outcomeOf(call, call.refusal);
    const { agent_id } = call.agent!.placement;
    const merges = openTurns.some(({ conversation_id }) => conversation_id === conversationOf(issue, agent_id));
    return merges ? outcomeOf(call, 'coalesced') : outcomeGiven({ call, status: 'queued' }, starts.get(agent_id));
  });
}

/** Merges the source into a turn that is still open, or else starts a new turn. */
async function placeInTurn(
  transaction: Transaction,
  plan: Plan,
  agent: KnownAgent,
  issue: CallingIssue,
  source: Source,
): Promise<Placed> {
  const { caller, participants, calls } = plan;
  const { placement, owner_id } = agent;
  const trigger: NewTrigger = {
    source_id: source.id,
    issue_id: issue.id,
    conversation_id: conversationOf(issue, placement.agent_id),
    agent_id: placement.agent_id,
    originator_id: originatorOf(caller),
    squad_id: calls.find((call) => call.agent === agent && call.target.type === 'squad')?.target.id ?? null,
    size: source.comment ? source.comment.content.length + COMMENT_OVERHEAD : 0,
    reply_to: source.comment ? source.id : null,
  };

  // A person's own words begin a new chain.
  const openTurnId = await mergeIntoOpenTurn(transaction, trigger, caller.kind === 'member' ? source.id : null);
  if (openTurnId) return { status: 'coalesced', turn_id: openTurnId };

  const link = await nextLink(transaction, plan, issue.id, source);
  if (!link) return { status: 'chain_limit_reached' };
  const id = newTurnId(source, placement.agent_id);
  const issue_key = participants.keyOf(issue);
  await insertOpenTurn(transaction, { ...trigger, ...link, id, issue_key });
  const start = startTurn(transaction, caller, {
    task_id: id,
    origin: { kind: 'issue', id: issue.id, trigger_id: trigger.reply_to },
    audience: 'workspace',
    placement,
    owner_id,
    conversation_id: trigger.conversation_id,
    priority: issue.priority,
    // A run can read the summaries of its tasks.
    summary: isVouched(issue.vouched_by.title, agent.runner_ids) ? `${issue_key}: ${issue.title}` : issue_key,
    prompt: { provider: 'collab' },
  });
  return { status: 'queued', turn_id: id, start };
}
