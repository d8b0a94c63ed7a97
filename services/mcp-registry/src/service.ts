import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { AgentServersController } from './agent-servers/agent-servers.controller.js';
import { AgentServersRow } from './agent-servers/agent-servers.entity.js';
import { migrations } from './migrations.js';

@Module({ controllers: [AgentServersController] })
class McpRegistryModule {}

export const mcpRegistry = defineService({
  name: 'mcp-registry',
  module: McpRegistryModule,
  entities: [AgentServersRow],
  migrations,
  holdsSecrets: true,
});
