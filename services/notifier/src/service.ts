import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { ChangeRow } from './live/change.entity.js';
import { FeedRow } from './live/feed.entity.js';
import { Feeds } from './live/feeds.js';
import { LiveController } from './live/live.controller.js';
import { migrations } from './migrations/index.js';
import { NotifierSettings } from './settings.js';
import { DeliveriesController } from './webhooks/deliveries.controller.js';
import { DeliveryRow } from './webhooks/delivery.entity.js';
import { FanOutController } from './webhooks/fan-out.controller.js';
import { UpkeepController } from './webhooks/upkeep.controller.js';
import { WebhookSender } from './webhooks/webhook-sender.js';
import { WebhookRow } from './webhooks/webhook.entity.js';
import { WebhooksController } from './webhooks/webhooks.controller.js';

@Module({
  controllers: [LiveController, WebhooksController, DeliveriesController, FanOutController, UpkeepController],
  providers: [Feeds, WebhookSender],
})
class NotifierModule {}

export const notifier = defineService({
  name: 'notifier',
  module: NotifierModule,
  entities: [FeedRow, ChangeRow, WebhookRow, DeliveryRow],
  migrations,
  settings: NotifierSettings,
  hasJobs: true,
  // Only the sweep finds a webhook attempt whose process died, and the docs say how soon that is made again.
  sweepEveryMs: 5_000,
});
