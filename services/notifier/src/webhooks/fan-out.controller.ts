import { Controller } from '@nestjs/common';
import { OnEvent } from '@retinue/bus';
import { choicesOfEvent, forAdmins, notifierHandlers, type DomainEvent } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { Store } from '@retinue/store';
import { Feeds } from '../live/feeds.js';
import { addDeliveries, type OfferedEvent } from './deliveries.queries.js';
import { payloadOf } from './payload.js';
import { WebhookSender } from './webhook-sender.js';

/** Turns each event into a delivery for every webhook that has chosen it. */
@Controller()
export class FanOutController {
  private readonly batcher = new Batcher<OfferedEvent>(
    async (events) => {
      const webhooks = await addDeliveries(this.store, events);
      for (const { id } of webhooks) this.sender.wake(id);
      await Promise.all(webhooks.map(({ id, workspace_id }) => this.feeds.add(workspace_id, forAdmins('webhook', id))));
    },
    { max: 500 },
  );

  constructor(
    private readonly store: Store,
    private readonly sender: WebhookSender,
    private readonly feeds: Feeds,
  ) {}

  @OnEvent(notifierHandlers.queueDeliveries)
  async queueDeliveries(event: DomainEvent) {
    const { id, workspace_id, type, created_at } = event;
    const payload = payloadOf(event);
    if (payload) await this.batcher.add({ id, workspace_id, type, created_at, choices: choicesOfEvent(type), payload });
  }
}
