import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { ORIGIN_KINDS, parse, Sweep, type ConversationState } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Downlinks } from '../fleet/downlinks.js';
import { Uplinks } from '../fleet/uplinks.js';
import { readConversations, type Conversation } from './directories.queries.js';

const readFor = ({ origin_kind }: Conversation) => (origin_kind ? ORIGIN_KINDS[origin_kind].longFinished : undefined);

function stateOf(conversation: Conversation, finished: Set<string | null>): ConversationState {
  if (conversation.is_active) return 'open';
  if (!readFor(conversation)) return 'idle';
  return finished.has(conversation.origin_id) ? 'closed' : 'open';
}

/** Tells a daemon which of its conversations' directories are still needed. */
@Injectable()
export class Directories implements OnApplicationBootstrap {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly uplinks: Uplinks,
    private readonly downlinks: Downlinks,
  ) {}

  onApplicationBootstrap(): void {
    this.uplinks.listen('sweep', (machineId, payload) => this.answer(machineId, payload));
  }

  private async answer(machineId: string, payload: unknown): Promise<void> {
    const conversations = await readConversations(this.store, parse(Sweep, payload).conversation_ids);
    const finished = new Set<string>();
    for (const read of new Set(conversations.flatMap((conversation) => readFor(conversation) ?? []))) {
      const ids = conversations.filter((one) => readFor(one) === read).map(({ origin_id }) => origin_id!);
      for (const id of await this.bus.ask(read, { ids })) finished.add(id);
    }
    this.downlinks.send(machineId, 'sweep', {
      conversations: conversations.map((one) => ({ id: one.id, state: stateOf(one, finished) })),
    });
  }
}
