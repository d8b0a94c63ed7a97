import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import {
  endTurns,
  MAX_PROSE,
  prioritiseTurns,
  queueTurns,
  readTurns,
  type QueryInput,
  type TurnOutcome,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import type { QueuedTask } from '../dispatch/agent-queues.js';
import { Dispatcher, QUEUED_TASK_COLUMNS } from '../dispatch/dispatcher.js';
import { Cancellations } from './cancellations.js';
import { Intake } from './intake.js';

/** SQL: the text of the task `t` so far. A tool call between two pieces starts a new paragraph. */
const TEXT_SO_FAR = `(
  SELECT ltrim(string_agg(CASE WHEN follows_text THEN '' ELSE E'\\n\\n' END || content, '' ORDER BY seq), E'\\n') FROM (
    SELECT seq, type, content, lag(type) OVER (ORDER BY seq) = 'text' AS follows_text
    FROM messages, json_to_record(body::json) AS body (type text, content text) WHERE task_id = t.id
  ) pieces WHERE type = 'text')`;

/** The Builder's reply holds a whole draft, and so may be longer than a comment. */
const MAX_TEXT = 5 * MAX_PROSE;

/** Answers collab about the tasks of issues and chats. */
@Controller()
export class TurnsController {
  constructor(
    private readonly store: Store,
    private readonly intake: Intake,
    private readonly dispatcher: Dispatcher,
    private readonly cancellations: Cancellations,
  ) {}

  @Answers(queueTurns)
  async queue({ turns }: QueryInput<typeof queueTurns>) {
    const behind: string[] = [];
    for (const { actor, placement, owner_id, hidden, prompt = '', ...turn } of turns) {
      const task = { ...turn, prompt, turn_id: turn.id, parent_task_id: null };
      if (await this.intake.queue(task, actor, placement, { owner_id, hidden })) behind.push(turn.id);
    }
    return behind;
  }

  @Answers(prioritiseTurns)
  async prioritise({ issue_id, priority }: QueryInput<typeof prioritiseTurns>) {
    const tasks = await this.store.query<QueuedTask>(
      `UPDATE tasks t SET priority = $2 WHERE issue_id = $1 AND status IN ('deferred', 'queued') AND priority <> $2
       RETURNING ${QUEUED_TASK_COLUMNS}`,
      [issue_id, priority],
    );
    for (const task of tasks) await this.dispatcher.reorder(task);
    return null;
  }

  @Answers(readTurns)
  read({ turn_ids }: QueryInput<typeof readTurns>) {
    return this.store.query<TurnOutcome>(
      `SELECT id AS task_id, turn_id, workspace_id, agent_id, conversation_id, originator_id, issue_id, chat_id, status,
         error, failure_reason, retry_task_id IS NOT NULL AS is_retried, message_count > 0 AS has_begun,
         EXISTS (SELECT FROM tasks other WHERE other.issue_id = t.issue_id AND other.completed_at IS NULL) AS issue_is_busy,
         left(coalesce(nullif(result, ''), CASE WHEN chat_id IS NOT NULL THEN ${TEXT_SO_FAR} END, ''), ${MAX_TEXT}) AS text
       FROM tasks t WHERE turn_id = ANY($1) ORDER BY position`,
      [turn_ids],
    );
  }

  /** A daemon reports until its processes are gone, so a task that holds a slot is erased only later. */
  @Answers(endTurns)
  async end({ of, id, error, erase, actor }: QueryInput<typeof endTurns>) {
    const isTheirs = of === 'issue' ? 't.issue_id = $1' : 't.chat_id = $1';
    await this.cancellations.cancel([isTheirs, [id]], { error, actor });
    if (!erase) return true;
    const [unfinished] = await this.store.query(
      `WITH erased AS (
         UPDATE tasks t SET prompt = '', summary = '', result = NULL, message_count = 0,
           error = CASE WHEN error IS NOT NULL THEN $2 END
         WHERE ${isTheirs} AND completed_at IS NOT NULL AND NOT holds_slot RETURNING id
       ), transcripts AS (DELETE FROM messages WHERE task_id IN (SELECT id FROM erased))
       SELECT FROM tasks t WHERE ${isTheirs} AND id NOT IN (SELECT id FROM erased) LIMIT 1`,
      [id, error],
    );
    return !unfinished;
  }
}
