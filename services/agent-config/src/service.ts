import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { AgentCreator } from './agents/agent-creator.js';
import { AgentEditor } from './agents/agent-editor.js';
import { AgentViews } from './agents/agent-views.js';
import { AgentsController } from './agents/agents.controller.js';
import { AgentRow } from './agents/agents.entity.js';
import { ArchiveController } from './agents/archive.controller.js';
import { AvatarsController } from './agents/avatars.controller.js';
import { RevisionsController } from './agents/revisions.controller.js';
import { ServiceQueriesController } from './agents/service-queries.controller.js';
import { AgentFilesController } from './files/agent-files.controller.js';
import { AgentImportController } from './files/agent-import.controller.js';
import { AgentPlanner } from './files/agent-planner.js';
import { AwaitedSecretsController } from './files/awaited-secrets.controller.js';
import { SkillPlanner } from './files/skill-planner.js';
import { Snapshots } from './files/snapshot.js';
import { migrations } from './migrations/index.js';
import { BindingsController } from './skills/bindings.controller.js';
import { ImportSettings } from './settings.js';
import { ImportsController } from './skills/imports.controller.js';
import { SkillFilesController } from './skills/skill-files.controller.js';
import { SkillStore } from './skills/skill-store.js';
import { SkillsController } from './skills/skills.controller.js';
import { UpkeepController } from './upkeep.controller.js';
import { VariablesController } from './variables/variables.controller.js';

@Module({
  controllers: [
    AgentsController,
    ArchiveController,
    AvatarsController,
    RevisionsController,
    ServiceQueriesController,
    VariablesController,
    SkillsController,
    SkillFilesController,
    ImportsController,
    BindingsController,
    AgentFilesController,
    AgentImportController,
    AwaitedSecretsController,
    UpkeepController,
  ],
  providers: [AgentCreator, AgentEditor, AgentViews, SkillStore, Snapshots, AgentPlanner, SkillPlanner],
})
class AgentConfigModule {}

export const agentConfig = defineService({
  name: 'agent-config',
  module: AgentConfigModule,
  entities: [AgentRow],
  migrations,
  settings: ImportSettings,
  holdsSecrets: true,
});
