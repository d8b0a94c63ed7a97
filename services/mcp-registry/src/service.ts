import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { AgentGate } from './agents/agent-gate.js';
import { ApprovalsController } from './agents/approvals.controller.js';
import { AssignmentsController } from './agents/assignments.controller.js';
import { EffectiveController } from './agents/effective.controller.js';
import { ServerNamesController } from './agents/server-names.controller.js';
import { OwnServersController } from './agents/own-servers.controller.js';
import { RunServersController } from './agents/run-servers.controller.js';
import { BrokerController } from './broker/broker.controller.js';
import { Outbound } from './broker/outbound.js';
import { ToolLists } from './broker/tool-lists.js';
import { Upstreams } from './broker/upstreams.js';
import { AgentIntegrations } from './integrations/agent-integrations.js';
import { ConnectionsController } from './integrations/connections.controller.js';
import { IntegrationsController } from './integrations/integrations.controller.js';
import { OAuth } from './integrations/oauth.js';
import { Renewals } from './integrations/renewals.js';
import { EarlierServers } from './library/earlier-servers.js';
import { LibraryController } from './library/library.controller.js';
import { migrations } from './migrations/index.js';
import { RegistrySettings } from './settings.js';
import { UpkeepController } from './upkeep.controller.js';

@Module({
  controllers: [
    LibraryController,
    OwnServersController,
    ServerNamesController,
    AssignmentsController,
    ApprovalsController,
    EffectiveController,
    RunServersController,
    IntegrationsController,
    ConnectionsController,
    BrokerController,
    UpkeepController,
  ],
  providers: [AgentGate, AgentIntegrations, EarlierServers, OAuth, Outbound, Renewals, ToolLists, Upstreams],
})
class McpRegistryModule {}

export const mcpRegistry = defineService({
  name: 'mcp-registry',
  module: McpRegistryModule,
  entities: [],
  migrations,
  settings: RegistrySettings,
  holdsSecrets: true,
});
