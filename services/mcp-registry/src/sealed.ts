import { SealedColumn } from '@retinue/store';
import type { McpServerConfig, McpServers } from '@retinue/contracts';

export const OWN_SERVERS = new SealedColumn<McpServers>('agent_servers', 'agent_id', 'sealed_servers');
export const LIBRARY_CONFIG = new SealedColumn<McpServerConfig>('library_servers', 'id', 'sealed_config');
