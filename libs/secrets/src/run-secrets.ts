import type { RunSetup } from '@retinue/contracts';
import { secretsIn } from './secret-values.js';
import { secretsInServer } from './server-secrets.js';

/** Returns the secrets among what a run is given: its variables, and the credentials of its MCP servers. */
export const secretsGiven = ({ custom_env, mcp_servers }: Pick<RunSetup, 'custom_env' | 'mcp_servers'>): string[] => [
  ...secretsIn(custom_env),
  ...Object.values(mcp_servers ?? {}).flatMap(secretsInServer),
];
