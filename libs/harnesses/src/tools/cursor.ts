import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { McpServerConfig } from '@retinue/contracts';
import { option, type Launching, type ToolDescriptor } from '../descriptor.js';
import { cursorStreamJson } from '../drivers/cursor-stream-json.js';
import { modelOf } from '../loose-json.js';
import { besideTheWork, serversIn } from './shared.js';

/** The tool approves a server by a hash of exactly these keys, in this order. */
function approvalOf(
  path: string,
  name: string,
  { type, command, args, env, cwd, url, headers }: McpServerConfig,
): string {
  const server = command ? { type, command, args, env, cwd } : { type, url, headers };
  return `${name}-${createHash('sha256').update(JSON.stringify({ path, server })).digest('hex').slice(0, 16)}`;
}

function repositoryOf(directory: string): string | undefined {
  if (existsSync(join(directory, '.git'))) return directory;
  return dirname(directory) === directory ? undefined : repositoryOf(dirname(directory));
}

/** It has no flag for servers: they go in the project's file, approved in a data directory of the run's own. */
function giveServers({ work, write }: Launching, servers: Record<string, McpServerConfig>): void {
  const root = repositoryOf(work) ?? work;
  if (root !== work && Object.keys(servers).length > 0)
    throw new Error(
      `${root} is a Git repository, so Cursor Agent would look for its MCP servers there, and not in the run's directory. ` +
        'Set RETINUE_WORKSPACES_ROOT to a directory outside it.',
    );
  const project = `projects/${work.replaceAll(/[^A-Za-z0-9]+/g, '-').replaceAll(/^-|-$/g, '')}`;
  if (Object.keys(servers).length > 0) write('work', '.cursor/mcp.json', { mcpServers: servers });
  write(
    'home',
    `${project}/mcp-approvals.json`,
    Object.entries(servers).map((named) => approvalOf(work, ...named)),
  );
  const trust = { trustedAt: new Date().toISOString(), workspacePath: work, trustMethod: 'cli-flag' };
  write('home', `${project}/.workspace-trusted`, JSON.stringify(trust));
}

export const cursor: ToolDescriptor = {
  ...besideTheWork('.cursor'),
  id: 'cursor',
  label: 'Cursor Agent',
  executable: 'cursor-agent',
  installHint: 'see https://cursor.com/cli',
  signIn: 'cursor-agent login',
  protocol: cursorStreamJson,
  reserved:
    '-p --print --output-format= --yolo --workspace= --model= --resume= --continue --approve-mcps --list-models',
  modelList: {
    args: ['--list-models'],
    read: (output) =>
      [...output.matchAll(/^\s*(\S+) - (.+?)(?:\s+\((?:current|default).*)?\s*$/gm)].map(([, id, label]) =>
        modelOf(id, label),
      ),
  },
  reservedEnv: ['CURSOR_DATA_DIR'],
  inheritsEnv: 'CURSOR_API_KEY',
  hosts: '*.cursor.sh',
  home: {
    path: '.cursor',
    shows: 'cli-config.json mcp.json hooks.json agents',
    signIns: [
      { label: 'Cursor sign-in', file: '$XDG_CONFIG_HOME/cursor/auth.json', tokens: 'accessToken refreshToken' },
    ],
    sessionStores: ['chats'],
  },
  acceptsAnySession: true,
  ownServers: serversIn('mcp.json'),
  launch(run) {
    if (run.mcp) giveServers(run, { ...(run.mcp.own as Record<string, McpServerConfig>), ...run.mcp.given });
    return {
      args: [
        '-p',
        '--output-format',
        'stream-json',
        '--yolo',
        '--workspace',
        run.work,
        ...option('--model', run.model),
        ...option('--resume', run.sessionId),
      ],
      env: run.mcp ? { CURSOR_DATA_DIR: run.home } : undefined,
    };
  },
};
