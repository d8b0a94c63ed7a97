import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { AgentCreator } from './agents/agent-creator.js';
import { AgentEditor } from './agents/agent-editor.js';
import { AgentViews } from './agents/agent-views.js';
import { AgentsController } from './agents/agents.controller.js';
import { AgentRow } from './agents/agents.entity.js';
import { RunConfigurationController } from './agents/run-configuration.controller.js';
import { migrations } from './migrations.js';
import { VariablesController } from './variables/variables.controller.js';

@Module({
  controllers: [AgentsController, VariablesController, RunConfigurationController],
  providers: [AgentCreator, AgentEditor, AgentViews],
})
class AgentConfigModule {}

export const agentConfig = defineService({
  name: 'agent-config',
  module: AgentConfigModule,
  entities: [AgentRow],
  migrations,
  holdsSecrets: true,
});
