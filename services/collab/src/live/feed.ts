import { Injectable } from '@nestjs/common';
import type { ChangeNote } from '@retinue/contracts';
import { Store, type Transaction } from '@retinue/store';

export interface Writing extends Transaction {
  /** Emits `chat.changed` for a chat or a draft. Every other change has an event of its own. */
  note(change: ChangeNote): void;
}

@Injectable()
export class Feed {
  constructor(private readonly store: Store) {}

  write<Result>({ workspace_id }: { workspace_id: string }, work: (writing: Writing) => Promise<Result>) {
    return this.store.transaction((transaction) =>
      work({
        ...transaction,
        note({ type, id, readers }) {
          if (type !== 'chat' && type !== 'draft') return;
          const details = { chat_id: id!, user_id: readers![0]!, is_draft: type === 'draft' };
          transaction.emit('chat.changed', { workspace_id }, details);
        },
      }),
    );
  }
}
