import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import { getRecap, type PastTurn, type Recap, type TaskRef } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { TaskViews, type Reader } from './task-views.js';

const RECAP_LENGTH = 100_000;
/** Of one prompt or answer, so that the first turn and the last always fit. */
const PART_LENGTH = RECAP_LENGTH / 4;
const MAX_TURNS = 200;

/** A conversation's history outlives the tool's session. */
@Controller()
export class RecapsController {
  constructor(
    private readonly store: Store,
    private readonly views: TaskViews,
  ) {}

  /** The first turn is always kept, as it sets the work out. An attempt that was made again is left out. */
  @Handles(getRecap)
  async recap({ task_id }: TaskRef, reader: Reader): Promise<Recap> {
    const { conversation_id, position } = await this.views.get(task_id, reader);
    const rows = await this.store.query<PastTurn & { total: number }>(
      `WITH earlier AS (
         SELECT id, row_number() OVER (ORDER BY position) AS turn, count(*) OVER ()::integer AS total FROM tasks
         WHERE conversation_id = $1 AND position < $2 AND session_id IS NOT NULL AND retry_task_id IS NULL
       ), latest AS (
         SELECT turn, total, substr(prompt, 1, ${PART_LENGTH}) AS prompt, substr(result, 1, ${PART_LENGTH}) AS result
         FROM earlier JOIN tasks USING (id) WHERE turn = 1 OR turn > total - ${MAX_TURNS}
       )
       SELECT prompt, result, total FROM (
         SELECT *, sum(length(prompt) + coalesce(length(result), 0)) OVER (ORDER BY turn = 1 DESC, turn DESC) AS length
         FROM latest
       ) measured WHERE length <= ${RECAP_LENGTH} ORDER BY turn`,
      [conversation_id, position],
    );
    return { turns: rows, omitted: (rows[0]?.total ?? 0) - rows.length };
  }
}
