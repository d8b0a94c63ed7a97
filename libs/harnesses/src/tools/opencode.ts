import type { McpServerConfig } from '@retinue/contracts';
import { type MachineFiles, type ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { documentIn, record } from '../loose-json.js';
import { mapValues, PROVIDER_KEYS } from './shared.js';

const RESERVED =
  'run acp --format= --dir= -m= --model= --variant= --auto --dangerously-skip-permissions -s= --session= -c --continue --fork';

const asOpenCodeServer = ({ command, args = [], env, url, headers }: McpServerConfig) =>
  command ? { type: 'local', command: [command, ...args], environment: env } : { type: 'remote', url, headers };

function ownServers({ config, env }: MachineFiles) {
  const directory = `${env.XDG_CONFIG_HOME ?? `${env.HOME}/.config`}/opencode`;
  return { ...record(config(`${directory}/opencode.json`).mcp), ...record(config(`${directory}/opencode.jsonc`).mcp) };
}

export const opencode: ToolDescriptor = {
  id: 'opencode',
  label: 'OpenCode',
  executable: 'opencode',
  testedVersion: '1.19.5',
  installHint: 'npm install -g opencode-ai',
  signIn: 'opencode auth login',
  protocol: acp({ launched: ['mcp'], endsWithReply: true }),
  reserved: RESERVED,
  thinkingLevels: 'per-model',
  reservedEnv: ['OPENCODE_CONFIG_CONTENT', 'OPENCODE_DB'],
  inheritsEnv: `OPENCODE_* ${PROVIDER_KEYS}`,
  home: { path: '.config/opencode' },
  instructions: 'each-start',
  skills: { under: 'scratch', path: 'skills', inRepository: ['.opencode/skills', '.claude/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers,
  launch({ machine, home, instructions, skills, mcp, write }) {
    const inherited = record(documentIn(machine.env.OPENCODE_CONFIG_CONTENT ?? ''));
    // It merges this over its own configuration, so a server of the machine's can only be switched off.
    const switchedOff = mapValues(mcp ? ownServers(machine) : {}, () => ({ enabled: false }));
    const config = {
      ...inherited,
      ...(instructions && { instructions: [write('scratch', 'instructions.md', instructions)] }),
      ...(skills && { skills: { paths: [skills.directory] } }),
      ...(mcp && { mcp: { ...switchedOff, ...mcp.own, ...mapValues(mcp.given, asOpenCodeServer) } }),
    };
    return {
      args: ['acp'],
      env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(config), OPENCODE_DB: `${home}/sessions.db` },
    };
  },
};
