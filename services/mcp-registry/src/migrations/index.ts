import { mcpServers } from './2027-01-02-0000-mcp-servers.js';
import { brokerAndIntegrations } from './2027-01-02-1025-broker-and-integrations.js';
import { longHistories } from './2027-01-02-1120-long-histories.js';
import { judgeEarlierServers } from './2027-01-04-1900-judge-earlier-servers.js';
import { serverAuthors } from './2027-01-04-2040-server-authors.js';

export const migrations = [mcpServers, brokerAndIntegrations, longHistories, judgeEarlierServers, serverAuthors];
