import type { McpServerConfig } from '@retinue/contracts';
import { option, type Launching, type ToolDescriptor } from '../descriptor.js';
import { promptArgument } from '../drivers/one-turn.js';
import { openclawJson, openclawSession } from '../drivers/openclaw-json.js';
import { documentIn, modelOf, record, records } from '../loose-json.js';
import type { MachineFiles } from '../tool-home.js';
import { fieldOf, PROVIDER_HOSTS, providersAt, valueAt } from './endpoints.js';
import { mapValues, pathsIn, PROVIDER_KEYS, sessionsAnd, without } from './shared.js';

const configFile = ({ env }: MachineFiles): string => env.OPENCLAW_CONFIG_PATH ?? 'openclaw.json';
const ownConfig = (machine: MachineFiles) => machine.config(configFile(machine));

const asOpenClawServer = ({ type, command, args, env, cwd, url, headers }: McpServerConfig) =>
  command ? { command, args, env, cwd } : { url, headers, transport: type === 'sse' ? type : 'streamable-http' };

/** It works in its configured workspace, wherever it is started, and an agent's own beats the default. */
function configuration({ machine, work: workspace, mcp }: Launching) {
  const own = ownConfig(machine);
  const { defaults, list, entries } = record(own.agents);
  const moved = (agent: unknown) => ({ ...record(agent), workspace });
  const agents = {
    ...record(own.agents),
    defaults: { ...moved(defaults), skipBootstrap: true },
    list: list && records(list).map(moved),
    entries: entries && mapValues(record(entries), moved),
  };
  const servers = mcp && { ...mcp.own, ...mapValues(mcp.given, asOpenClawServer) };
  return { ...own, agents, ...(servers && { mcp: { ...record(own.mcp), servers } }) };
}

/** A stored sign-in lies in the database that also holds its sessions, and that only one process may have open. */
const hasStoredSignIn = (machine: MachineFiles): boolean =>
  Object.keys(record(record(ownConfig(machine).auth).profiles)).length > 0;

export const openclaw: ToolDescriptor = {
  id: 'openclaw',
  label: 'OpenClaw',
  executable: 'openclaw',
  minVersion: '2026.5.5',
  testedVersion: '2026.9.6',
  installHint: 'npm install -g openclaw',
  signIn: 'openclaw models auth login',
  protocol: openclawJson,
  losesCancelledUsage: true,
  reserved: '--local --json --session-id= --session-key= -m= --message= --message-file= --model= --system-prompt=',
  // What it is given as a model is one of its own agents.
  modelList: {
    args: ['agents', 'list', '--json'],
    read(output) {
      const list = documentIn(output);
      return records(record(list).agents ?? list).map(({ id, name }) => modelOf(id, name));
    },
  },
  reservedEnv: ['OPENCLAW_CONFIG_PATH', 'OPENCLAW_INCLUDE_ROOTS'],
  inheritsEnv: `OPENCLAW_* ${PROVIDER_KEYS}`,
  endpoints: (machine) =>
    providersAt(machine, fieldOf(configFile(machine), 'models', 'providers'), ['apiKey'], 'baseUrl'),
  hosts: PROVIDER_HOSTS,
  home: {
    path: '.openclaw',
    variable: 'OPENCLAW_STATE_DIR',
    shows: 'openclaw.json *.json5 .env extensions',
    beside: (machine) => [
      machine.env.OPENCLAW_CONFIG_PATH,
      ...pathsIn(valueAt(ownConfig(machine), ['skills', 'load', 'extraDirs'])),
    ],
    movedBy: ['OPENCLAW_CONFIG_PATH'],
    // These hold the credentials of the owner's chat accounts and gateway.
    trim: { 'openclaw.json': without('channels', 'bindings', 'gateway') },
    envFiles: [fieldOf('.env')],
    mirror: { private: sessionsAnd('agents', 'state', 'workspace.*', 'openclaw\\.json.*') },
  },
  acceptsAnySession: true,
  instructions: 'prompt',
  skills: { under: 'work', path: 'skills', inRepository: ['.agents/skills'] },
  managedMcp: true,
  ownServers: (machine) => record(record(ownConfig(machine).mcp).servers),
  readsHelp: ['agent'],
  launch: (run) => ({
    // It would otherwise end a turn after ten minutes.
    args: [
      'agent',
      '--local',
      '--json',
      '--timeout',
      '0',
      '--session-id',
      openclawSession(run),
      ...option('--agent', run.model),
    ],
    lastArgs: run.help.includes('--message-file')
      ? ['--message-file', run.write('scratch', 'prompt.md', run.prompt)]
      : ['--message', promptArgument(run)],
    env: {
      OPENCLAW_CONFIG_PATH: run.write('home', 'openclaw.json', configuration(run)),
      OPENCLAW_INCLUDE_ROOTS: run.machine.home,
      ...(run.hasRealHome && hasStoredSignIn(run.machine) && { OPENCLAW_STATE_DIR: run.machine.home }),
    },
  }),
};
