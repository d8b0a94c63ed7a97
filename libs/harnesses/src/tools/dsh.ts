import { resolve } from 'node:path';
import which from 'which';
import type { Launching, ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { documentIn, items, record } from '../loose-json.js';
import { adaptingServers, type NamedServer } from './given-servers.js';
import { besideTheWork } from './shared.js';

/** It takes a server's command only as an absolute path. One that is not found is left for it to refuse. */
function withAbsoluteCommand([name, server]: NamedServer, { work, machine }: Launching): NamedServer {
  const { command, env } = server;
  if (!command) return [name, server];
  const path = env?.PATH ?? machine.env.PATH;
  const found = command.includes('/') ? resolve(work, command) : which.sync(command, { path, nothrow: true });
  return [name, { ...server, command: found ?? command }];
}

/** A model's value is its provider and its name, as a JSON array. */
const modelId = (value: string): string => items(record(documentIn(`{"id":${value}}`)).id).join('/') || value;

export const dsh: ToolDescriptor = {
  ...besideTheWork('.dsh'),
  id: 'dsh',
  label: 'DeepSeek Harness',
  executable: 'dsh',
  // 0.1.1 refuses MCP servers.
  minVersion: '0.1.2',
  installHint: 'npm install -g @deepseek-ai/dsh',
  protocol: adaptingServers(acp({ modelId }), withAbsoluteCommand),
  reserved: '--profile=',
  thinkingLevels: 'per-model',
  ownModels: /^deepseek-official\//,
  reportsUsage: false,
  env: { DSH_PERMISSION_MODE: 'danger-full-access' },
  inheritsEnv: 'DEEPSEEK_* DSH_*',
  hosts: 'api.deepseek.com',
  needsAllServers: true,
  mcpTransports: ['stdio', 'http'],
  launch: () => ({ args: ['--profile', 'acp'] }),
};
