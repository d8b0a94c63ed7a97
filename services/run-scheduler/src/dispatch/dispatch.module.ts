import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module.js';
import { RunsModule } from '../runs/runs.module.js';
import { ChecksController } from './checks/checks.controller.js';
import { Commits } from './commits.js';
import { Deadlines } from './deadlines/deadlines.js';
import { Leases } from './deadlines/leases.js';
import { LostRuns } from './deadlines/lost-runs.js';
import { WaitingTasks } from './deadlines/waiting-tasks.js';
import { Directories } from './directories.js';
import { Dispatcher } from './dispatcher.js';
import { MachineSync } from './machine-sync.js';
import { Offers } from './offers.js';
import { PickUp } from './pick-up.js';
import { Placements } from './placements.js';
import { ReactionsController } from './reactions.controller.js';
import { RunQueue } from './run-queue.js';
import { RunTokensController } from './run-tokens.controller.js';
import { Wakeups } from './wakeups.js';

/** This module takes queued tasks to machines, and acts when a machine or a task misses a deadline. */
@Module({
  imports: [FleetModule, RunsModule],
  controllers: [ChecksController, ReactionsController, RunTokensController],
  providers: [
    Commits,
    Deadlines,
    Directories,
    Dispatcher,
    Leases,
    LostRuns,
    MachineSync,
    Offers,
    PickUp,
    Placements,
    RunQueue,
    WaitingTasks,
    Wakeups,
  ],
})
export class DispatchModule {}
