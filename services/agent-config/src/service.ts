import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { AgentCreator } from './agents/agent-creator.js';
import { AgentEditor } from './agents/agent-editor.js';
import { AgentLocks } from './agents/agent-locks.js';
import { AgentViews } from './agents/agent-views.js';
import { AgentRow } from './agents/agent.entity.js';
import { AgentsController } from './agents/agents.controller.js';
import { ArchiveController } from './agents/archive.controller.js';
import { BoundSkillsController } from './agents/bound-skills.controller.js';
import { CreationRow } from './agents/creation.entity.js';
import { RevisionRow } from './agents/revision.entity.js';
import { RevisionsController } from './agents/revisions.controller.js';
import { SecretApprovalsController } from './agents/secret-approvals.controller.js';
import { ServiceQueriesController } from './agents/service-queries.controller.js';
import { VariablesController } from './agents/variables.controller.js';
import { AvatarRow } from './avatars/avatar.entity.js';
import { AvatarsController } from './avatars/avatars.controller.js';
import { AgentFilesController } from './files/agent-files.controller.js';
import { AgentImportController } from './files/agent-import.controller.js';
import { AgentPlanner } from './files/agent-planner.js';
import { AwaitedSecretsController } from './files/awaited-secrets.controller.js';
import { AwaitedSecretsRow } from './files/awaited-secrets.entity.js';
import { SkillPlanner } from './files/skill-planner.js';
import { Snapshots } from './files/snapshot.js';
import { migrations } from './migrations/index.js';
import { ImportSettings } from './settings.js';
import { BlobRow } from './skills/blob.entity.js';
import { ImportsController } from './skills/imports.controller.js';
import { SkillFileRow } from './skills/skill-file.entity.js';
import { SkillFilesController } from './skills/skill-files.controller.js';
import { SkillRevisionsController } from './skills/skill-revisions.controller.js';
import { SkillStore } from './skills/skill-store.js';
import { SkillRevisionRow, SkillRow } from './skills/skill.entity.js';
import { SkillsController } from './skills/skills.controller.js';
import { UpkeepController } from './upkeep.controller.js';

@Module({
  controllers: [
    AgentsController,
    ArchiveController,
    AvatarsController,
    RevisionsController,
    ServiceQueriesController,
    VariablesController,
    SecretApprovalsController,
    SkillsController,
    SkillFilesController,
    SkillRevisionsController,
    ImportsController,
    BoundSkillsController,
    AgentFilesController,
    AgentImportController,
    AwaitedSecretsController,
    UpkeepController,
  ],
  providers: [AgentCreator, AgentEditor, AgentLocks, AgentViews, SkillStore, Snapshots, AgentPlanner, SkillPlanner],
})
class AgentConfigModule {}

export const agentConfig = defineService({
  name: 'agent-config',
  module: AgentConfigModule,
  entities: [
    AgentRow,
    RevisionRow,
    CreationRow,
    AvatarRow,
    SkillRow,
    SkillRevisionRow,
    SkillFileRow,
    BlobRow,
    AwaitedSecretsRow,
  ],
  migrations,
  settings: ImportSettings,
});
