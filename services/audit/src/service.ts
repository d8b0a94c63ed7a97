import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { Chain } from './log/chain.js';
import { LogController } from './log/log.controller.js';
import { VerificationController } from './log/verification.controller.js';
import { migrations } from './migrations/index.js';
import { AuditSettings } from './settings.js';
import { DeliveryProgress } from './webhooks/delivery-progress.js';
import { WebhookSender } from './webhooks/webhook-sender.js';
import { DeliveriesController } from './webhooks/deliveries.controller.js';
import { UpkeepController } from './webhooks/upkeep.controller.js';
import { WebhooksController } from './webhooks/webhooks.controller.js';

@Module({
  controllers: [LogController, VerificationController, WebhooksController, DeliveriesController, UpkeepController],
  providers: [Chain, DeliveryProgress, WebhookSender],
})
class AuditModule {}

export const audit = defineService({
  name: 'audit',
  module: AuditModule,
  entities: [],
  migrations,
  settings: AuditSettings,
  holdsSecrets: true,
});
