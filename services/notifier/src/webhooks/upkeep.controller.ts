import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { notifierHandlers, RESEAL, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { Sweep } from '@retinue/service';
import { reseal, Store } from '@retinue/store';
import { IsNull, LessThan } from 'typeorm';
import { NotifierSettings } from '../settings.js';
import { forgetDeliveries } from './deliveries.queries.js';
import { ENDPOINT } from './endpoint.js';
import { WebhookRow } from './webhook.entity.js';

const FORGET_BATCH = 5_000;

@Controller()
export class UpkeepController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly settings: NotifierSettings,
    sweep: Sweep,
  ) {
    sweep.add('forget old webhook deliveries', () => this.forgetOldDeliveries());
  }

  @Answers(RESEAL.notifier)
  reseal({ key_id }: { key_id: string }) {
    return reseal(this.store, this.keyring, key_id, [ENDPOINT]);
  }

  /** The account's earlier holder would otherwise go on hearing of the workspace. An admin can switch each on again. */
  @OnEvent(notifierHandlers.disableWebhooksOf)
  disableWebhooksOf({ workspace_id, created_at, details }: DomainEvent<'member.handed_over'>) {
    return this.store.transaction(async (transaction) => {
      const webhooks = await transaction.manager.find(WebhookRow, {
        where: {
          workspace_id,
          url_set_by: details.user_id,
          disabled_reason: IsNull(),
          created_at: LessThan(created_at),
        },
        lock: { mode: 'for_no_key_update' },
      });
      for (const { id, name } of webhooks) {
        // With no author left, a repeat of the event cannot undo an admin's switching it on.
        await transaction.manager.update(
          WebhookRow,
          { id },
          { disabled_reason: 'handed_over', url_set_by: null, updated_at: () => 'now()' },
        );
        transaction.emit('webhook.disabled', { workspace_id }, { webhook_id: id, name, reason: 'handed_over' });
      }
    });
  }

  @OnEvent(notifierHandlers.forgetWebhooks)
  async forgetWebhooks({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    await this.store.longTransaction(({ manager }) => manager.delete(WebhookRow, { workspace_id }));
  }

  private async forgetOldDeliveries(): Promise<void> {
    let forgotten;
    do {
      forgotten = await forgetDeliveries(this.store, this.settings.webhook_retention, FORGET_BATCH);
    } while (forgotten === FORGET_BATCH);
  }
}
