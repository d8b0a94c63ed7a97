import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { AgentGate } from './agents/agent-gate.js';
import { ApprovalsController } from './agents/approvals.controller.js';
import { AssignmentsController } from './agents/assignments.controller.js';
import { OwnServersController } from './agents/own-servers.controller.js';
import { OwnServersRow } from './agents/own-servers.entity.js';
import { ServerNamesController } from './agents/server-names.controller.js';
import { BrokerController } from './broker/broker.controller.js';
import { Upstreams } from './broker/upstreams.js';
import { AgentIntegrations } from './integrations/agent-integrations.js';
import { ConnectionsController } from './integrations/connections.controller.js';
import { IntegrationRow } from './integrations/integration.entity.js';
import { IntegrationsController } from './integrations/integrations.controller.js';
import { OAuthClientController } from './integrations/oauth-client.controller.js';
import { OAuth } from './integrations/oauth.js';
import { Renewals } from './integrations/renewals.js';
import { AssignmentRow } from './library/assignment.entity.js';
import { LibraryServerRow } from './library/library-server.entity.js';
import { LibraryController } from './library/library.controller.js';
import { migrations } from './migrations/index.js';
import { Outbound } from './outbound/outbound.js';
import { ToolLists } from './outbound/tool-lists.js';
import { EffectiveController } from './runs/effective.controller.js';
import { RunServersController } from './runs/run-servers.controller.js';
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
    OAuthClientController,
    ConnectionsController,
    BrokerController,
    UpkeepController,
  ],
  providers: [AgentGate, AgentIntegrations, OAuth, Outbound, Renewals, ToolLists, Upstreams],
})
class McpRegistryModule {}

export const mcpRegistry = defineService({
  name: 'mcp-registry',
  module: McpRegistryModule,
  entities: [OwnServersRow, LibraryServerRow, AssignmentRow, IntegrationRow],
  migrations,
  settings: RegistrySettings,
});
