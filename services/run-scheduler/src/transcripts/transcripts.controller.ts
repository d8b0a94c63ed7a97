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
  type RunMessage,
  type StreamRead,
  type TaskEvent,
  type WatchTask,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { mayRead, type Reader } from '../runs/audience.js';
import { TaskViews, type TaskView } from '../runs/task-views.js';
import { originOf, type StoredOrigin } from '../runs/task.entity.js';
import { readLatest, readPage, type StoredMessage } from './messages.queries.js';

function toMessage({ seq, body, created_at }: StoredMessage, task_id: string, task: StoredOrigin): RunMessage {
  const { issue_id } = shownOrigin(originOf(task));
  return Object.assign(JSON.parse(body) as MessageBody, { task_id, issue_id, seq, created_at });
}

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
    if (known_status && !isFinal(known_status)) {
      const latest = await readLatest(this.store, task_id, since, known_status);
      if (latest[0] && mayRead(reader, latest[0])) {
        const items = latest.map((row) => ({ message: toMessage(row, task_id, row) }));
        return { items, more: false, next: { since: latest.at(-1)!.seq, known_status } };
      }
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

  /** Stops at the task's own count, so that the messages agree with the status read beside it. */
  private async read(task: TaskView, after: number, limit: number) {
    const { id, message_count, transcript_expired_at } = task;
    if (after >= message_count || transcript_expired_at) return { messages: [], last: after, more: false };
    const upTo = Math.min(message_count, after + limit);
    const messages = (await readPage(this.store, id, after, upTo)).map((row) => toMessage(row, id, task));
    // Even if rows were deleted by hand, the reader must move on, or it would ask for this page for ever.
    const last = messages.at(-1)?.seq ?? upTo;
    return { messages, last, more: last < message_count };
  }
}
