import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { longFinished, parse, Sweep, type ConversationState } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Downlinks } from './downlinks.js';

interface Conversation {
  id: string;
  is_active: boolean;
  /** Its issue or chat. */
  subject_id: string | null;
}

function stateOf({ is_active, subject_id }: Conversation, finished: Set<string>): ConversationState {
  if (is_active) return 'open';
  if (!subject_id) return 'idle';
  return finished.has(subject_id) ? 'closed' : 'open';
}

/** Tells a daemon which of its conversations' directories are still needed. */
@Injectable()
export class Sweeps {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly downlinks: Downlinks,
  ) {}

  async answer(machineId: string, payload: unknown): Promise<void> {
    const conversations = await this.store.query<Conversation>(
      `SELECT c.id,
         EXISTS (SELECT FROM tasks WHERE conversation_id = c.id AND holds_slot)
           OR EXISTS (SELECT FROM tasks WHERE conversation_id = c.id AND status IN ('deferred', 'queued')) AS is_active,
         (SELECT origin_id FROM tasks WHERE conversation_id = c.id AND origin_id IS NOT NULL LIMIT 1) AS subject_id
       FROM unnest($1::uuid[]) AS c (id)`,
      [parse(Sweep, payload).conversation_ids],
    );
    const ids = conversations.flatMap(({ subject_id }) => subject_id ?? []);
    const finished = new Set(ids.length > 0 ? await this.bus.ask(longFinished, { ids }) : []);
    this.downlinks.send(machineId, 'sweep', {
      conversations: conversations.map((conversation) => ({
        id: conversation.id,
        state: stateOf(conversation, finished),
      })),
    });
  }
}
