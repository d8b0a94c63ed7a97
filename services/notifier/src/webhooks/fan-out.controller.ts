import { Controller } from '@nestjs/common';
import { OnEvent } from '@retinue/bus';
import { choicesOfEvent, notifierHandlers, type DomainEvent } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { Store } from '@retinue/store';
import { addDeliveries, type OfferedEvent } from './deliveries.queries.js';
import { payloadOf } from './payload.js';
import { WebhookSender } from './webhook-sender.js';

/** Turns each event into a delivery for every webhook that has chosen it. */
@Controller()
export class FanOutController {
  private readonly batcher = new Batcher<OfferedEvent>(
    async (events) => {
      for (const webhookId of await addDeliveries(this.store, events)) this.sender.wake(webhookId);
    },
    { max: 500 },
  );

  constructor(
    private readonly store: Store,
    private readonly sender: WebhookSender,
  ) {}

  @OnEvent(notifierHandlers.queueDeliveries)
  async queueDeliveries(event: DomainEvent) {
    const { id, workspace_id, type, created_at } = event;
    const payload = payloadOf(event);
    if (payload) await this.batcher.add({ id, workspace_id, type, created_at, choices: choicesOfEvent(type), payload });
  }
}
