// Generated from libs/contracts/src/services.ts by "npm run generate".
import { access } from '../../access/src/service.js';
import { agentConfig } from '../../agent-config/src/service.js';
import { mcpRegistry } from '../../mcp-registry/src/service.js';
import { runScheduler } from '../../run-scheduler/src/service.js';
import { collab } from '../../collab/src/service.js';
import { repos } from '../../repos/src/service.js';
import { notifier } from '../../notifier/src/service.js';
import { audit } from '../../audit/src/service.js';

export const ALL_SERVICES = [access, agentConfig, mcpRegistry, runScheduler, collab, repos, notifier, audit];
