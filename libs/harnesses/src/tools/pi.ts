import { option, type Launching, type ToolDescriptor } from '../descriptor.js';
import { piRpc } from '../drivers/pi-rpc.js';
import type { MachineFiles, ModelEndpoint } from '../tool-home.js';
import { entriesAt, fieldOf, namedProviders, PROVIDER_HOSTS } from './endpoints.js';
import {
  mapValues,
  pathsIn,
  PROVIDER_KEYS,
  providerSignIns,
  replaceServers,
  serversIn,
  sessionsAnd,
} from './shared.js';

const RESERVED = `-p --print --mode= --model= --thinking= --session= --session-dir= --no-session -r --resume -c --continue
  --append-system-prompt= @*`;

/** A session's id is the path of its file. */
const rpcArguments = (run: Launching): string[] => [
  '--mode',
  'rpc',
  '--session-dir',
  `${run.home}/sessions`,
  ...option('--session', run.sessionId),
  ...option('--model', run.model),
  ...option('--thinking', run.thinkingLevel),
  ...option('--append-system-prompt', run.instructions && run.write('scratch', 'instructions.md', run.instructions)),
];

const endpointsIn =
  (file: string) =>
  (machine: MachineFiles): ModelEndpoint[] => {
    const keysOf = (name: string) => [fieldOf(file, 'providers', name, 'apiKey'), fieldOf('auth.json', name, 'key')];
    const providers = entriesAt(machine, fieldOf(file, 'providers'));
    return [
      ...namedProviders(
        providers.map(({ name }) => name),
        (name) => ({ keys: keysOf(name), url: [fieldOf(file, 'providers', name, 'baseUrl')] }),
      ),
      // A model can have a base URL of its own.
      ...providers.flatMap(({ name, field }) =>
        entriesAt(machine, field('models')).map((model) => ({ keys: keysOf(name), url: [model.field('baseUrl')] })),
      ),
    ];
  };

export const pi: ToolDescriptor = {
  id: 'pi',
  label: 'Pi',
  executable: 'pi',
  // The first to say `agent_settled`.
  minVersion: '0.80.4',
  testedVersion: '1.11.0',
  installHint: 'npm install -g @earendil-works/pi-coding-agent',
  signIn: 'pi /login',
  reportsUsage: 'each-call',
  protocol: piRpc(({ type }) => type === 'agent_settled'),
  reserved: RESERVED,
  thinkingLevels: ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'],
  inheritsEnv: `PI_* ${PROVIDER_KEYS}`,
  endpoints: endpointsIn('models.json'),
  hosts: PROVIDER_HOSTS,
  home: {
    path: '.pi/agent',
    variable: 'PI_CODING_AGENT_DIR',
    shows: 'settings.json models.json mcp.json extensions themes npm git bin',
    beside: ({ config }) => ['skills', 'extensions', 'prompts'].flatMap((key) => pathsIn(config('settings.json')[key])),
    signIns: [providerSignIns('auth.json')],
  },
  instructions: 'each-start',
  skills: { under: 'scratch', path: 'skills', inRepository: ['.pi/skills', '.agents/skills'] },
  managedMcp: false,
  launch: (run) => ({ args: [...rpcArguments(run), ...option('--skill', run.skills?.directory)] }),
};

/**
 * Oh-My-Pi runs a server's variable or header that starts with "!" as a command, and fills in one that names a variable.
 * What it has filled in is final, so such a value goes by a variable of its own.
 */
function keptAsText({ mcp, machine, variables }: Launching) {
  const env: Record<string, string> = {};
  const asText = (value: string): string => {
    if (!/^!|\$\{/.test(value) && ![machine.env, variables].some((known) => Object.hasOwn(known, value))) return value;
    const name = `RETINUE_MCP_VALUE_${Object.keys(env).length}`;
    env[name] = value;
    return name;
  };
  const servers = mapValues(mcp?.given ?? {}, (server) => ({
    ...server,
    env: server.env && mapValues(server.env, asText),
    headers: server.headers && mapValues(server.headers, asText),
  }));
  return { servers, env };
}

export const omp: ToolDescriptor = {
  id: 'omp',
  label: 'Oh-My-Pi',
  executable: 'omp',
  testedVersion: '18.2.3',
  installHint: 'bun install -g @oh-my-pi/pi-coding-agent',
  signIn: 'omp /login',
  reportsUsage: 'each-call',
  protocol: piRpc(({ type, isTerminal }) => type === 'agent_end' && isTerminal !== false),
  reserved: RESERVED,
  inheritsEnv: `PI_* OMP_* ${PROVIDER_KEYS}`,
  endpoints: endpointsIn('models.yml'),
  hosts: PROVIDER_HOSTS,
  home: {
    path: '.omp/agent',
    variable: 'PI_CODING_AGENT_DIR',
    // Its stored sign-ins are in a database with the owner's memories and usage, which is left out.
    shows: 'config.yml models.yml mcp.json .env agents extensions tools',
    beside: () => ['~/.omp/plugins'],
    envFiles: [fieldOf('.env')],
    mirror: { private: sessionsAnd('blobs', 'terminal-sessions') },
  },
  instructions: 'each-start',
  skills: { under: 'home', path: 'skills', inRepository: ['.omp/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers: serversIn('mcp.json'),
  launch(run) {
    const { servers, env } = keptAsText(run);
    replaceServers(run, 'mcp.json', run.mcp ? { ...run.mcp.own, ...servers } : undefined);
    return { args: rpcArguments(run), env };
  },
};
