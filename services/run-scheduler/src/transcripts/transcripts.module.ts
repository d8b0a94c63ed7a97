import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module.js';
import { RunsModule } from '../runs/runs.module.js';
import { OutcomesController } from './outcomes.controller.js';
import { RecapsController } from './recaps.controller.js';
import { Reports } from './reports.js';
import { Retention } from './retention.js';
import { TranscriptsController } from './transcripts.controller.js';

/** This module stores what runs report, serves it to readers, and deletes it. */
@Module({
  imports: [FleetModule, RunsModule],
  controllers: [OutcomesController, RecapsController, TranscriptsController],
  providers: [Reports, Retention],
})
export class TranscriptsModule {}
