import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  isFinal,
  mentionOf,
  originatorOf,
  PRIORITIES,
  prioritiseByOrigin,
  type TriggerOutcome,
  type TriggerStatus,
} from '@retinue/contracts';
import { derivedId, Store, type Sql } from '@retinue/store';
import { insertComment } from '../comments/comment-rows.js';
import { Directory, refusalToRun, type Caller, type KnownAgent, type Participants } from '../directory.js';
import type { Writing } from '../live/feed.js';
import { Turns, type Chain } from '../turns/turns.js';
import type { IssueRow } from './issue-views.js';
import { readTurns, type TurnRequest } from '../turns/turn-requests.js';

export interface Target {
  type: 'agent' | 'squad';
  id: string;
}

/** A target, with the agent that would run for it. */
export interface Call {
  target: Target;
  name?: string;
  agent?: KnownAgent;
  refusal?: TriggerStatus;
}

export interface Plan {
  caller: Caller;
  participants: Participants;
  calls: Call[];
}

/** A comment, or one assignment. */
export interface Source {
  id: string;
  comment?: { thread_id: string; content: string };
}

export interface Fired {
  outcomes: TriggerOutcome[];
  requests: TurnRequest[];
}

/** A waiting turn takes no more once its comments are this long, so that its prompt can hold them all. */
const MAX_TURN_SIZE = 400_000;
/** What a comment adds to a prompt besides its text. */
const COMMENT_OVERHEAD = 300;

export const conversationOf = (issue: IssueRow, agentId: string): string =>
  derivedId(issue.id, agentId, issue.restarts[agentId] ?? '');

const turnOf = (source: Source, agentId: string): string => derivedId(source.id, agentId);

export const outcomeOf = ({ target, name }: Call, status: TriggerStatus, task_id?: string): TriggerOutcome => ({
  target_type: target.type,
  target_id: target.id,
  target_name: status === 'invocation_not_allowed' ? undefined : name,
  status,
  task_id,
});

/**
 * Calls on agents for an issue, in three steps: `plan` asks the other services, `fire` commits the turns
 * with their cause, and `send` hands them to the scheduler.
 */
@Injectable()
export class Triggers {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly directory: Directory,
    private readonly turns: Turns,
  ) {}

  /** @param others The plan's participants include these people and agents too. */
  async plan(
    caller: Caller,
    issueId: string | undefined,
    targets: Target[],
    others: (string | null | undefined)[],
  ): Promise<Plan> {
    const squads = await this.squadsAmong(targets, caller);
    const agentIds = targets.map(({ type, id }) => (type === 'agent' ? id : squads.get(id)?.leader_id));
    const [participants] = await Promise.all([
      this.directory.lookUp(caller, [...agentIds, ...others, originatorOf(caller)]),
      issueId && targets.length > 0 && this.closeEndedTurns(issueId),
    ]);
    const calls = targets.map((target, index): Call => {
      const agent = participants.agents.get(agentIds[index] ?? '');
      const isSelf = caller.kind === 'run' && caller.issue_id === issueId && caller.agent_id === agentIds[index];
      const name = target.type === 'squad' ? squads.get(target.id)?.name : agent?.name;
      return { target, name, agent, refusal: isSelf ? 'already_running' : refusalToRun(agent) };
    });
    return { caller, participants, calls };
  }

  /** The transaction must hold the issue's lock. An agent that several calls name gets one turn. */
  async fire(writing: Writing, plan: Plan, issue: IssueRow, source: Source): Promise<Fired> {
    const fired: Fired = { outcomes: [], requests: [] };
    const started = new Map<KnownAgent, TriggerOutcome>();
    for (const call of plan.calls) {
      if (call.refusal) {
        fired.outcomes.push(outcomeOf(call, call.refusal));
        continue;
      }
      const first = started.get(call.agent!) ?? (await this.start(writing, plan, call, issue, source, fired.requests));
      started.set(call.agent!, first);
      fired.outcomes.push(outcomeOf(call, first.status, first.task_id));
    }
    return fired;
  }

  /** What came of a source that was fired before. */
  async recall(sql: Sql, { calls }: Plan, source: Source): Promise<Fired> {
    const triggers = await sql.query<{ agent_id: string; turn_id: string }>(
      'SELECT * FROM triggers WHERE source_id = $1',
      [source.id],
    );
    const outcomes = calls.flatMap((call) => {
      const trigger = triggers.find(({ agent_id }) => agent_id === call.agent?.placement.agent_id);
      if (!trigger) return call.refusal ? [outcomeOf(call, call.refusal)] : [];
      return [
        outcomeOf(call, trigger.turn_id === turnOf(source, trigger.agent_id) ? 'queued' : 'coalesced', trigger.turn_id),
      ];
    });
    return { outcomes, requests: [] };
  }

  async send({ outcomes, requests }: Fired): Promise<TriggerOutcome[]> {
    const behind = await this.turns.send(requests);
    return outcomes.map((outcome) =>
      outcome.status === 'queued' && behind.includes(outcome.task_id!) ? { ...outcome, status: 'deferred' } : outcome,
    );
  }

  /** Never fails, since the issue is saved, and its tasks run in any case. */
  async prioritise({ id, priority }: IssueRow): Promise<void> {
    await this.bus
      .command(prioritiseByOrigin, { origin: { kind: 'issue', id }, priority: PRIORITIES.indexOf(priority) })
      .catch((err: unknown) => this.bus.log.warn({ err }, 'waiting tasks keep their priority'));
  }

  private async start(
    writing: Writing,
    plan: Plan,
    call: Call,
    issue: IssueRow,
    source: Source,
    requests: TurnRequest[],
  ): Promise<TriggerOutcome> {
    const { caller, participants, calls } = plan;
    const { placement, owner_id } = call.agent!;
    const conversation_id = conversationOf(issue, placement.agent_id);
    const squad_id = calls.find(({ agent, target }) => agent === call.agent && target.type === 'squad')?.target.id;
    const size = source.comment ? source.comment.content.length + COMMENT_OVERHEAD : 0;
    const comment_id = source.comment && source.id;

    // A run acts with its originator's Access, so one person's words are never merged into another's turn.
    // A person's own words begin a new chain.
    const [merged] = await writing.query<{ id: string }>(
      `UPDATE turns SET size = size + $4, reply_to = coalesce($5, reply_to), squad_id = coalesce($6, squad_id),
         chain_id = coalesce($7, chain_id), links = CASE WHEN $7 IS NULL THEN links ELSE 0 END
       WHERE open AND id = (
         SELECT id FROM turns WHERE issue_id = $1 AND open AND conversation_id = $2 AND originator_id = $3 AND size + $4 <= ${MAX_TURN_SIZE}
         ORDER BY position DESC LIMIT 1
       ) RETURNING id`,
      [
        issue.id,
        conversation_id,
        originatorOf(caller),
        size,
        comment_id,
        squad_id,
        caller.kind === 'member' ? source.id : null,
      ],
    );
    const id = merged?.id ?? turnOf(source, placement.agent_id);
    if (!merged) {
      const chain = await this.nextLink(writing, plan, issue, source);
      if (!chain) return outcomeOf(call, 'chain_limit_reached');
      const issue_key = participants.keyOf(issue);
      const request: TurnRequest = {
        id,
        actor: caller,
        placement,
        owner_id,
        conversation_id,
        priority: PRIORITIES.indexOf(issue.priority),
        summary: `${issue_key}: ${issue.title}`,
        issue_id: issue.id,
        trigger_comment_id: comment_id,
      };
      requests.push(...(await this.turns.add(writing, request, { ...chain, issue_key, squad_id, size })));
    }
    await writing.query('INSERT INTO triggers (source_id, agent_id, turn_id, is_comment) VALUES ($1, $2, $3, $4)', [
      source.id,
      placement.agent_id,
      id,
      comment_id !== undefined,
    ]);
    return outcomeOf(call, merged ? 'coalesced' : 'queued', id);
  }

  /** Where a new turn stands in its chain. Past a limit there is none, and a comment tells the person who began it. */
  private async nextLink(
    writing: Writing,
    { caller, participants }: Plan,
    issue: IssueRow,
    source: Source,
  ): Promise<Chain | undefined> {
    if (caller.kind === 'member') return { chain_id: source.id, links: 0 };
    const [own] = await writing.query<Chain>('SELECT chain_id, links FROM turns WHERE id = $1', [caller.turn_id]);
    const { chain_id, links } = own ?? { chain_id: caller.task_id, links: 0 };
    await writing.lock(`chain.${chain_id}`);
    const [runs] = await writing.query<{ count: number }>('SELECT count(*)::integer FROM turns WHERE chain_id = $1', [
      chain_id,
    ]);
    const { max_chain_links, max_chain_runs } = participants.workspace;
    if (links < max_chain_links && runs!.count + (own ? 0 : 1) < max_chain_runs) return { chain_id, links: links + 1 };

    const person = mentionOf('member', caller.originator_id, participants.nameOf(caller.originator_id));
    const limit = links < max_chain_links ? `${max_chain_runs} runs` : `${max_chain_links} times in a row`;
    await insertComment(writing, issue, {
      id: derivedId(chain_id, issue.id, 'stopped'),
      author: { type: 'system', id: null },
      parent: source.comment && { id: source.id, thread_id: source.comment.thread_id },
      content: `${person} Agents have been starting one another since your last action, and have reached this workspace's limit of ${limit}. No more were started. Mention an agent to carry on.`,
    });
    return undefined;
  }

  private async squadsAmong(targets: Target[], { workspace_id }: Caller) {
    const ids = targets.filter(({ type }) => type === 'squad').map(({ id }) => id);
    const squads =
      ids.length === 0
        ? []
        : await this.store.query<{ id: string; name: string; leader_id: string }>(
            'SELECT id, name, leader_id FROM squads WHERE id = ANY($1) AND workspace_id = $2 AND archived_at IS NULL',
            [ids, workspace_id],
          );
    return new Map(squads.map((squad) => [squad.id, squad]));
  }

  /** A task that was cancelled a moment ago must not swallow a comment. If the scheduler cannot say, none is trusted to be waiting. */
  private async closeEndedTurns(issueId: string): Promise<void> {
    const open = await this.store.query<{ id: string }>(
      'SELECT id FROM turns WHERE issue_id = $1 AND open AND request IS NULL',
      [issueId],
    );
    if (open.length === 0) return;
    const turn_ids = open.map(({ id }) => id);
    const tasks = await readTurns(this.bus, turn_ids).catch((err: unknown) => {
      this.bus.log.warn({ err }, 'waiting turns take no more comments');
      return [];
    });
    const waiting = new Set(tasks.filter(({ status }) => !isFinal(status)).map(({ turn_id }) => turn_id));
    for (const id of turn_ids)
      if (!waiting.has(id)) await this.store.query('UPDATE turns SET open = false WHERE id = $1', [id]);
  }
}
