import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { Announcer } from './log/announcer.js';
import { Chain } from './log/chain.js';
import { HeadRow } from './log/head.entity.js';
import { LogController } from './log/log.controller.js';
import { Names } from './log/names.js';
import { RecordRow } from './log/record.entity.js';
import { VerificationController } from './log/verification.controller.js';
import { migrations } from './migrations/index.js';
import { AuditSettings } from './settings.js';

@Module({ controllers: [LogController, VerificationController], providers: [Chain, Announcer, Names] })
class AuditModule {}

export const audit = defineService({
  name: 'audit',
  module: AuditModule,
  entities: [HeadRow, RecordRow],
  migrations,
  settings: AuditSettings,
});
