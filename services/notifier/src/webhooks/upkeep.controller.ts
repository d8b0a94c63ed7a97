import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { notifierHandlers, RESEAL, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { Sweep } from '@retinue/service';
import { reseal, Store } from '@retinue/store';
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
