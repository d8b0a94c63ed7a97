import { randomUUID } from 'node:crypto';
import { option, type Launching, type MachineFiles, type ToolDescriptor } from '../descriptor.js';
import { promptArgument } from '../drivers/one-turn.js';
import { openclawJson } from '../drivers/openclaw-json.js';
import { documentIn, modelOf, record, records } from '../loose-json.js';
import { PROVIDER_KEYS, sessionsAnd } from './shared.js';

const ownConfig = ({ config, env }: MachineFiles) => config(env.OPENCLAW_CONFIG_PATH ?? 'openclaw.json');

/** It works in its configured workspace, wherever it is started, and an agent's own beats the default. */
function configuration({ machine, work: workspace, mcp }: Launching) {
  const own = ownConfig(machine);
  const agents = record(own.agents);
  return {
    ...own,
    agents: {
      ...agents,
      defaults: { ...record(agents.defaults), workspace, skipBootstrap: true },
      ...(Array.isArray(agents.list) && { list: records(agents.list).map((agent) => ({ ...agent, workspace })) }),
    },
    ...(mcp && { mcp: { ...record(own.mcp), servers: { ...mcp.own, ...mcp.given } } }),
  };
}

export const openclaw: ToolDescriptor = {
  id: 'openclaw',
  label: 'OpenClaw',
  executable: 'openclaw',
  minVersion: '2026.5.5',
  testedVersion: '2026.9.6',
  installHint: 'npm install -g openclaw',
  signIn: 'openclaw onboard',
  protocol: openclawJson,
  reserved: '--local --json --session-id= --message= --model= --system-prompt=',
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
  home: {
    path: '.openclaw',
    variable: 'OPENCLAW_STATE_DIR',
    mirror: { private: sessionsAnd('agents', 'state', 'workspace') },
  },
  instructions: 'prompt',
  skills: { under: 'work', path: 'skills', inRepository: ['.agents/skills'] },
  managedMcp: true,
  ownServers: (machine) => record(record(ownConfig(machine).mcp).servers),
  launch: (run) => ({
    args: [
      'agent',
      '--local',
      '--json',
      '--session-id',
      run.sessionId ?? randomUUID(),
      ...option('--agent', run.model),
    ],
    lastArgs: ['--message', promptArgument(run)],
    env: {
      OPENCLAW_CONFIG_PATH: run.write('home', 'openclaw.json', configuration(run)),
      OPENCLAW_INCLUDE_ROOTS: run.machine.home,
    },
  }),
};
