import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { AuditSettings, Chain } from './log/chain.js';
import { AuditRow } from './log/log.entity.js';
import { LogController } from './log/log.controller.js';
import { VerificationController } from './log/verification.controller.js';
import { migrations } from './migrations.js';

@Module({ controllers: [LogController, VerificationController], providers: [Chain] })
class AuditModule {}

export const audit = defineService({
  name: 'audit',
  module: AuditModule,
  entities: [AuditRow],
  migrations,
  settings: AuditSettings,
});
