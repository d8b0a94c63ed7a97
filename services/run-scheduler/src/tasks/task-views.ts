import { Injectable } from '@nestjs/common';
import {
  allowed,
  DEFAULT_PAGE_SIZE,
  isAdmin,
  isFinal,
  manages,
  originFilterOf,
  RetinueError,
  shownOrigin,
  toPage,
  type ListTasks,
  type Member,
  type Origin,
  type Page,
  type RunActor,
  type Task,
  type TaskStatus,
} from '@retinue/contracts';
import { conditionsOf, Store } from '@retinue/store';
import { BUDGET_HOLD } from '../budgets/spending.js';
import { AGENT_LOAD, IS_ADMITTED, LACKS_SANDBOX, machineLoad } from '../dispatch/scheduled-agents.js';
import { IS_NEXT_IN_CONVERSATION, ORIGIN } from './conversations.js';

export type Reader = Member | RunActor;
export type TaskView = Task & { position: string; message_count: number; owner_id: string; origin: Origin };

const WAIT_REASON = `CASE
  WHEN t.status NOT IN ('deferred', 'queued') THEN NULL
  WHEN ${BUDGET_HOLD} IS NOT NULL THEN ${BUDGET_HOLD}
  WHEN r.id IS NULL OR r.offline_since IS NOT NULL THEN 'runtime_offline'
  WHEN t.status = 'deferred' THEN 'retry_delay'
  WHEN NOT ${IS_ADMITTED} THEN 'runtime_private'
  WHEN ${LACKS_SANDBOX} THEN 'sandbox_missing'
  WHEN NOT ${IS_NEXT_IN_CONVERSATION} THEN 'conversation_busy'
  WHEN ${AGENT_LOAD} >= l.max_concurrent_tasks THEN 'agent_at_capacity'
  WHEN ${machineLoad('r.machine_id')} >= (SELECT max_concurrent_tasks FROM machines WHERE id = r.machine_id) THEN 'machine_at_capacity'
  ELSE 'awaiting_pickup' END`;

/**
 * A one-off task is read by its originator and its agent's managers, an issue's by every member, and a chat's by its
 * originator alone. A run token reads its own conversation.
 * Takes `readerParameters` as $1 to $4.
 */
export const IS_READABLE = `t.workspace_id = $1 AND (t.originator_id = $3 OR t.conversation_id = $4
  OR t.audience <> 'originator' AND ($2 OR l.owner_id = $3 OR t.audience = 'workspace' AND $3 IS NOT NULL))`;

/** A receipt tells of the agent's configuration, which the other readers of an issue may have no right to see. */
const RECEIPT = `CASE WHEN $2 OR $3 IN (t.originator_id, l.owner_id) OR t.conversation_id = $4 THEN t.receipt END`;

const READABLE = `
  SELECT t.id, t.position, t.workspace_id, t.agent_id, coalesce(t.runtime_id, l.runtime_id) AS runtime_id,
    t.conversation_id, t.originator_id, t.status, t.priority, t.attempt, t.max_attempts, t.parent_task_id,
    t.retry_task_id, substr(coalesce(t.summary, t.prompt), 1, 200) AS trigger_summary, l.owner_id, l.hidden AS is_builder,
    ${ORIGIN} AS origin, t.branch_name, t.result, t.error, t.failure_reason, t.work_dir,
    t.usage, ${RECEIPT} AS receipt, t.message_count, t.created_at, t.dispatched_at, t.started_at, t.completed_at,
    t.transcript_expired_at, t.spent,
    ${WAIT_REASON} AS wait_reason
  FROM tasks t JOIN lanes l USING (agent_id) LEFT JOIN runtimes r ON r.id = l.runtime_id
  WHERE ${IS_READABLE}`;

export const readerParameters = (reader: Reader): unknown[] =>
  reader.kind === 'run'
    ? [reader.workspace_id, false, null, reader.conversation_id]
    : [reader.workspace_id, isAdmin(reader), reader.user_id, null];

export const mayCancel = (reader: Reader, { originator_id, owner_id }: TaskView): boolean =>
  manages(reader, originator_id) || manages(reader, owner_id);

const withActions = (task: TaskView, reader: Reader): TaskView => ({
  ...task,
  ...shownOrigin(task.origin),
  can: allowed({ cancel: !isFinal(task.status) && mayCancel(reader, task) }),
});

/** SQL, worded so that a partial index serves each status that few tasks have. */
const hasStatus = (status: TaskStatus): string =>
  `AND t.status = '${status}' ${status === 'dispatched' || status === 'running' ? 'AND t.holds_slot' : ''}`;

/**
 * SQL: the positions of the newest tasks that a plain member may read, by one index for each reason in `IS_READABLE`.
 * Without it, one who may read few would have the whole workspace's history searched for them.
 */
function newestOfMember(filters: string, limit: string): string {
  const newest = (condition: string, count = limit): string =>
    `(SELECT t.position FROM tasks t WHERE ${condition} ${filters} ORDER BY t.position DESC LIMIT ${count})`;
  const ofAgent = `t.agent_id = owned.agent_id AND t.audience <> 'originator'`;
  return `ARRAY(
    ${newest('t.workspace_id = $1 AND t.originator_id = $3')}
    UNION ${newest(`t.workspace_id = $1 AND t.audience = 'workspace'`)}
    UNION SELECT position FROM (
      SELECT agent_id FROM lanes owned, LATERAL ${newest(ofAgent, '1')} latest
      WHERE workspace_id = $1 AND owner_id = $3 ORDER BY position DESC LIMIT ${limit}
    ) owned, LATERAL ${newest(ofAgent)} theirs
    ORDER BY position DESC LIMIT ${limit})`;
}

@Injectable()
export class TaskViews {
  constructor(private readonly store: Store) {}

  /** A task that the reader may not see answers as if it did not exist. */
  async get(id: string, reader: Reader): Promise<TaskView> {
    const [task] = await this.store.query<TaskView>(`${READABLE} AND t.id = $5`, [...readerParameters(reader), id]);
    if (!task) throw new RetinueError('task_not_found', 'There is no such task, or it is not yours to see.');
    return withActions(task, reader);
  }

  async list(input: ListTasks, reader: Reader): Promise<Page<Task>> {
    const { agent_id, status, cursor, limit = DEFAULT_PAGE_SIZE } = input;
    const origin = originFilterOf(input);
    const parameters = readerParameters(reader);
    const count = `$${parameters.push(limit + 1)}`;
    // No index finds a run's conversation, but these do, and all of its tasks share them.
    const run = reader.kind === 'run' ? reader : undefined;
    const filters = `${status ? hasStatus(status) : ''} ${conditionsOf(
      {
        't.agent_id = ?': agent_id ?? run?.agent_id,
        't.origin_id = ?': origin?.id ?? run?.origin.id ?? undefined,
        't.origin_kind = ?': origin?.kind,
        't.position < ?': cursor,
      },
      parameters,
    )}`;
    const isNarrow = origin ?? (status && status !== 'completed');
    const chosen =
      run || isAdmin(reader) || isNarrow ? filters : `AND t.position = ANY(${newestOfMember(filters, count)})`;
    const statement = `${READABLE} ${chosen} ORDER BY t.position DESC LIMIT ${count}`;
    const tasks = await this.store.query<TaskView>(statement, parameters);
    return toPage(
      tasks.map((task) => withActions(task, reader)),
      limit,
    );
  }
}
