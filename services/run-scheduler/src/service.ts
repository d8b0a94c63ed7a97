import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { BudgetsModule } from './budgets/budgets.module.js';
import { SpendingRow, WorkspaceBudgetRow } from './budgets/budgets.entity.js';
import { CheckTokenRow } from './dispatch/checks/check-token.entity.js';
import { DispatchModule } from './dispatch/dispatch.module.js';
import { RunQueue } from './dispatch/run-queue.js';
import { DeletedRuntimeRow, MachineRow, ProfileRow, RuntimeRow } from './fleet/fleet.entity.js';
import { FleetModule } from './fleet/fleet.module.js';
import { migrations } from './migrations/index.js';
import { RestrictedWorkspaceRow, RuntimeCooldownRow, ScheduledAgentRow } from './runs/agents/agents.entity.js';
import { RunsModule } from './runs/runs.module.js';
import { TaskRow } from './runs/task.entity.js';
import { SchedulerSettings } from './settings.js';
import { MessageRow } from './transcripts/message.entity.js';
import { TranscriptsModule } from './transcripts/transcripts.module.js';
import { UpkeepController } from './upkeep.controller.js';

/** Work that a killed replica left must go on within 5 s, and only the sweep can find it. */
const SWEEP_EVERY_MS = 3_000;

/** A module may import only those that come before it in this list. */
@Module({
  imports: [FleetModule, BudgetsModule, RunsModule, TranscriptsModule, DispatchModule],
  controllers: [UpkeepController],
})
class RunSchedulerModule {}

export const runScheduler = defineService({
  name: 'run-scheduler',
  module: RunSchedulerModule,
  entities: [
    MachineRow,
    RuntimeRow,
    DeletedRuntimeRow,
    ProfileRow,
    WorkspaceBudgetRow,
    SpendingRow,
    ScheduledAgentRow,
    RuntimeCooldownRow,
    RestrictedWorkspaceRow,
    TaskRow,
    MessageRow,
    CheckTokenRow,
  ],
  migrations,
  settings: SchedulerSettings,
  hasJobs: true,
  sweepEveryMs: SWEEP_EVERY_MS,
  waitingFor: (app) => (app.get(RunQueue).isConnected ? [] : ['Redis']),
});
