import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  isFinal,
  listTaskMessages,
  MAX_PAGE_SIZE,
  RetinueError,
  shownOrigin,
  watchTask,
  type ListTaskMessages,
  type MessageBody,
  type Origin,
  type RunMessage,
  type StreamRead,
  type TaskEvent,
  type TaskStatus,
  type WatchTask,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { IS_READABLE, readerParameters, TaskViews, type Reader, type TaskView } from './task-views.js';
import { ORIGIN } from './conversations.js';

/** A page ends early once it holds this much, which keeps it under gRPC's usual 4 MiB. */
const PAGE_BYTES = 2 * 1024 * 1024;
/** No more than fill a page, at their largest. */
const FEW_MESSAGES = 8;

interface StoredMessage {
  seq: number;
  body: string;
  created_at: string;
}

const toMessage = ({ seq, body, created_at }: StoredMessage, task_id: string, issue_id: string | null): RunMessage =>
  Object.assign(JSON.parse(body) as MessageBody, { task_id, issue_id, seq, created_at });

@Controller()
export class TranscriptsController {
  constructor(
    private readonly store: Store,
    private readonly views: TaskViews,
  ) {}

  @Handles(listTaskMessages)
  async list({ task_id, since = 0, cursor = '0', limit = MAX_PAGE_SIZE }: ListTaskMessages, reader: Reader) {
    const task = await this.views.get(task_id, reader);
    if (task.transcript_expired_at)
      throw new RetinueError(
        'transcript_expired',
        `This task's transcript expired, and was deleted on ${task.transcript_expired_at.slice(0, 10)}. The task keeps its result.`,
      );
    const { messages, last, more } = await this.read(task, Math.max(since, Number(cursor)), limit);
    return { items: messages, next_cursor: more ? String(last) : null };
  }

  @Handles(watchTask)
  async watch(
    { task_id, since = 0, known_status }: WatchTask,
    reader: Reader,
  ): Promise<StreamRead<WatchTask, TaskEvent>> {
    const latest = known_status ? await this.readLatest(task_id, since, known_status, reader) : [];
    if (latest.length > 0) {
      const next = { since: latest.at(-1)!.seq, known_status };
      return { items: latest.map((message) => ({ message })), more: false, next };
    }

    const task = await this.views.get(task_id, reader);
    const { messages, last, more } = await this.read(task, since, MAX_PAGE_SIZE);
    const items: TaskEvent[] = messages.map((message) => ({ message }));
    if (isFinal(task.status)) {
      return more ? { items, more, next: { since: last } } : { items: [...items, { task }], more, next: null };
    }
    if (task.status !== known_status) items.unshift({ task });
    return { items, more, next: { since: last, known_status: task.status } };
  }

  /** What most reads of a live run come to: a few more messages, and no other change. Gives nothing in any other case. */
  private async readLatest(id: string, after: number, status: TaskStatus, reader: Reader): Promise<RunMessage[]> {
    if (isFinal(status)) return [];
    const rows = await this.store.query<StoredMessage & { origin: Origin }>(
      `SELECT m.seq, m.body, m.created_at, ${ORIGIN} AS origin FROM tasks t JOIN lanes l USING (agent_id),
       LATERAL (SELECT * FROM messages WHERE task_id = t.id AND seq > $7 ORDER BY seq LIMIT ${FEW_MESSAGES}) m
       WHERE ${IS_READABLE} AND t.id = $5 AND t.status = $6 AND t.message_count - $7 <= ${FEW_MESSAGES} ORDER BY m.seq`,
      [...readerParameters(reader), id, status, after],
    );
    return rows.map((row) => toMessage(row, id, shownOrigin(row.origin).issue_id));
  }

  /** Stops at the task's own count, so that the messages agree with the status read beside it. */
  private async read({ id, issue_id, message_count, transcript_expired_at }: TaskView, after: number, limit: number) {
    if (after >= message_count || transcript_expired_at) return { messages: [], last: after, more: false };
    const upTo = Math.min(message_count, after + limit);
    const rows = await this.store.query<StoredMessage>(
      `SELECT seq, body, created_at FROM (
         SELECT *, sum(octet_length(body)) OVER (ORDER BY seq) - octet_length(body) AS bytes_before
         FROM messages WHERE task_id = $1 AND seq > $2 AND seq <= $3
       ) page WHERE bytes_before < ${PAGE_BYTES} ORDER BY seq`,
      [id, after, upTo],
    );
    const messages = rows.map((row) => toMessage(row, id, issue_id));
    // Even if rows were deleted by hand, the reader must move on, or it would ask for this page for ever.
    const last = messages.at(-1)?.seq ?? upTo;
    return { messages, last, more: last < message_count };
  }
}
