import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module.js';
import { Cancellations } from './cancellations.js';
import { Intake } from './intake.js';
import { Ledger } from './ledger.js';
import { Metrics } from './statistics/metrics.js';
import { StatisticsController } from './statistics/statistics.controller.js';
import { StartsController } from './starts.controller.js';
import { StopsController } from './stops.controller.js';
import { TaskViews } from './task-views.js';
import { TasksController } from './tasks.controller.js';
import { WorkSignals } from './work-signals.js';

/** This module owns tasks: how they are added, who reads them, whether they may start, and how their status changes. */
@Module({
  imports: [FleetModule],
  controllers: [StartsController, StatisticsController, StopsController, TasksController],
  providers: [Cancellations, Intake, Ledger, Metrics, TaskViews, WorkSignals],
  exports: [Cancellations, Ledger, TaskViews, WorkSignals],
})
export class RunsModule {}
