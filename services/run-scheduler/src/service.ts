import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { BudgetsController } from './budgets/budgets.controller.js';
import { ChecksController } from './checks/checks.controller.js';
import { AgentQueues } from './dispatch/agent-queues.js';
import { Dispatcher } from './dispatch/dispatcher.js';
import { Leases } from './dispatch/leases.js';
import { PickUp } from './dispatch/pick-up.js';
import { PlacementsController } from './dispatch/placements.controller.js';
import { Placements } from './dispatch/placements.js';
import { Repairs } from './dispatch/repairs.js';
import { Failover } from './fallbacks/failover.js';
import { LiveNotes } from './live-notes.js';
import { Downlinks } from './machines/downlinks.js';
import { Presence } from './machines/presence.js';
import { Reports } from './machines/reports.js';

import { Sweeps } from './machines/sweeps.js';
import { Uplinks } from './machines/uplinks.js';
import { migrations } from './migrations/index.js';
import { QueueMetrics } from './queue-metrics.js';
import { InventoryController } from './runtimes/inventory.controller.js';
import { ProfilesController } from './runtimes/profiles.controller.js';
import { Questions } from './runtimes/questions.js';
import { RuntimeViews } from './runtimes/runtime-views.js';
import { RuntimesController } from './runtimes/runtimes.controller.js';
import { UsageController } from './runtimes/usage.controller.js';
import { SchedulerSettings } from './settings.js';
import { Cancellations } from './tasks/cancellations.js';
import { Intake } from './tasks/intake.js';
import { Ledger } from './tasks/ledger.js';
import { RecapsController } from './tasks/recaps.controller.js';
import { Retention } from './tasks/retention.js';
import { StatisticsController } from './tasks/statistics.controller.js';
import { TaskViews } from './tasks/task-views.js';
import { TasksController } from './tasks/tasks.controller.js';
import { TranscriptsController } from './tasks/transcripts.controller.js';
import { TriggersController } from './tasks/triggers.controller.js';
import { TurnsController } from './tasks/turns.controller.js';
import { UpkeepController } from './upkeep.controller.js';

@Module({
  controllers: [
    ChecksController,
    RuntimesController,
    InventoryController,
    UsageController,
    ProfilesController,
    PlacementsController,
    TriggersController,
    TurnsController,
    TasksController,
    StatisticsController,
    TranscriptsController,
    RecapsController,
    BudgetsController,
    UpkeepController,
  ],
  providers: [
    AgentQueues,
    Cancellations,
    Dispatcher,
    Downlinks,
    Failover,
    Intake,
    Ledger,
    LiveNotes,
    PickUp,
    Placements,
    Presence,
    Questions,
    QueueMetrics,
    Repairs,
    Leases,
    Reports,
    Retention,
    RuntimeViews,
    Sweeps,
    TaskViews,
    Uplinks,
  ],
})
class RunSchedulerModule {}

export const runScheduler = defineService({
  name: 'run-scheduler',
  module: RunSchedulerModule,
  entities: [],
  migrations,
  settings: SchedulerSettings,
  waitingFor: (app) => (app.get(AgentQueues).isConnected ? [] : ['Redis']),
});
