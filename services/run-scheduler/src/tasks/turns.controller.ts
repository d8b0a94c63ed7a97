import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import {
  cancelByOrigin,
  eraseByOrigin,
  MAX_OUTCOMES_OF_ORIGIN,
  MAX_PROSE,
  prioritiseByOrigin,
  readOutcomes,
  startRun,
  type QueryInput,
  type ReadOutcomes,
  type StartRun,
  type TaskOutcome,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import type { QueuedTask } from '../dispatch/agent-queues.js';
import { Dispatcher, QUEUED_TASK_COLUMNS } from '../dispatch/dispatcher.js';
import { Cancellations } from './cancellations.js';
import { Intake } from './intake.js';
import { ORIGIN } from './conversations.js';

/** SQL: the text of the task `t` so far. A tool call between two pieces starts a new paragraph. */
const TEXT_SO_FAR = `(
  SELECT ltrim(string_agg(CASE WHEN follows_text THEN '' ELSE E'\\n\\n' END || content, '' ORDER BY seq), E'\\n') FROM (
    SELECT seq, type, content, lag(type) OVER (ORDER BY seq) = 'text' AS follows_text
    FROM messages, json_to_record(body::json) AS body (type text, content text) WHERE task_id = t.id
  ) pieces WHERE type = 'text')`;

/** The Builder's reply holds a whole draft, and so may be longer than a comment. */
const MAX_TEXT = 5 * MAX_PROSE;

/** Answers the services that start runs. */
@Controller()
export class TurnsController {
  constructor(
    private readonly store: Store,
    private readonly intake: Intake,
    private readonly dispatcher: Dispatcher,
    private readonly cancellations: Cancellations,
  ) {}

  @Answers(startRun)
  async start({ task_id: id, origin, prompt, actor, placement, owner_id, hidden, ...rest }: StartRun) {
    const task = {
      ...rest,
      ...('provider' in prompt ? { prompt: '', prompt_provider: prompt.provider } : { ...prompt, prompt: prompt.text }),
      id,
      origin_kind: origin.kind,
      origin_id: origin.id,
      trigger_id: origin.trigger_id,
      parent_task_id: null,
    };
    return { waits_for_conversation: await this.intake.queue(task, actor, placement, { owner_id, hidden }) };
  }

  @Answers(prioritiseByOrigin)
  async prioritise({ origin, priority }: QueryInput<typeof prioritiseByOrigin>) {
    const tasks = await this.store.query<QueuedTask>(
      `UPDATE tasks t SET priority = $3
       WHERE origin_kind = $1 AND origin_id = $2 AND status IN ('deferred', 'queued') AND priority <> $3
       RETURNING ${QUEUED_TASK_COLUMNS}`,
      [origin.kind, origin.id, priority],
    );
    for (const task of tasks) await this.dispatcher.reorder(task);
    return null;
  }

  @Answers(readOutcomes)
  read(input: ReadOutcomes) {
    const [ids, origin] = 'origin' in input ? [[], input.origin] : [input.first_task_ids];
    return this.store.query<TaskOutcome>(
      `SELECT id AS task_id, coalesce(first_task_id, id) AS first_task_id, workspace_id, agent_id, conversation_id, originator_id,
         ${ORIGIN} AS origin, status, error, failure_reason, retry_task_id IS NOT NULL AS is_retried, message_count > 0 AS has_begun,
         EXISTS (SELECT FROM tasks other WHERE other.origin_id = t.origin_id AND other.completed_at IS NULL) AS origin_is_busy,
         left(coalesce(nullif(result, ''), CASE WHEN origin_kind = $4 THEN ${TEXT_SO_FAR} END, ''), ${MAX_TEXT}) AS text
       FROM tasks t WHERE id = ANY($1::uuid[] || ARRAY(SELECT id FROM tasks WHERE first_task_id = ANY($1)) || ARRAY(
         SELECT id FROM tasks WHERE origin_kind = $2 AND origin_id = $3 ORDER BY position DESC LIMIT ${MAX_OUTCOMES_OF_ORIGIN}))
       ORDER BY position`,
      [ids, origin?.kind, origin?.id, input.text_so_far_for],
    );
  }

  @Answers(cancelByOrigin)
  async cancel({ origin, error, actor }: QueryInput<typeof cancelByOrigin>) {
    await this.cancellations.cancel(['t.origin_kind = $1 AND t.origin_id = $2', [origin.kind, origin.id]], {
      error,
      actor,
    });
    return null;
  }

  @Answers(eraseByOrigin)
  async erase({ origin, error, actor }: QueryInput<typeof eraseByOrigin>) {
    await this.cancel({ origin, error, actor });
    await this.store.transaction(async (transaction) => {
      const erased = await transaction.query<{ id: string }>(
        `UPDATE tasks SET is_erased = true, prompt = '', summary = '', result = NULL, message_count = 0,
           error = CASE WHEN error IS NOT NULL THEN $3 END
         WHERE origin_kind = $1 AND origin_id = $2 RETURNING id`,
        [origin.kind, origin.id, error],
      );
      await transaction.query('DELETE FROM messages WHERE task_id = ANY($1)', [erased.map(({ id }) => id)]);
    });
    return null;
  }
}
