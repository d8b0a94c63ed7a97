import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { AgentQueues } from './dispatch/agent-queues.js';
import { Dispatcher } from './dispatch/dispatcher.js';
import { PickUp } from './dispatch/pick-up.js';
import { Repairs } from './dispatch/repairs.js';
import { Downlinks } from './machines/downlinks.js';
import { Presence } from './machines/presence.js';
import { Reports } from './machines/reports.js';
import { RuntimesController } from './machines/runtimes.controller.js';
import { Uplinks } from './machines/uplinks.js';
import { migrations } from './migrations.js';
import { SchedulerSettings } from './settings.js';
import { Ledger } from './tasks/ledger.js';
import { TaskViews } from './tasks/task-views.js';
import { TasksController } from './tasks/tasks.controller.js';
import { TranscriptsController } from './tasks/transcripts.controller.js';
import { TriggersController } from './tasks/triggers.controller.js';

@Module({
  controllers: [RuntimesController, TriggersController, TasksController, TranscriptsController],
  providers: [AgentQueues, Dispatcher, Downlinks, Ledger, PickUp, Presence, Repairs, Reports, TaskViews, Uplinks],
})
class RunSchedulerModule {}

export const runScheduler = defineService({
  name: 'run-scheduler',
  module: RunSchedulerModule,
  entities: [],
  migrations,
  settings: SchedulerSettings,
  holdsSecrets: true,
  waitingFor: (app) => (app.get(AgentQueues).isConnected ? [] : ['Redis']),
});
