import { words, type ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { items, record, type Loose } from '../loose-json.js';
import { SERVER_SIGN_INS, type MachineFiles, type ModelEndpoint } from '../tool-home.js';
import { entriesAt, fieldOf, namedProviders, PROVIDER_HOSTS } from './endpoints.js';
import { followEvents, privateServer } from './opencode-events.js';
import { pathsIn, PROVIDER_KEYS, providerSignIns } from './shared.js';

const INLINE = '$OPENCODE_CONFIG_CONTENT';
const AUTH_FILE = '$XDG_DATA_HOME/opencode/auth.json';

/** A later one wins, key by key. */
function configFiles({ env }: MachineFiles): string[] {
  const filesIn = (directory?: string) =>
    directory ? [`${directory}/opencode.json`, `${directory}/opencode.jsonc`] : [];
  const usual = '$XDG_CONFIG_HOME/opencode';
  const others = ['~/.opencode', env.OPENCODE_CONFIG_DIR].flatMap(filesIn);
  return [`${usual}/config.json`, filesIn(usual), env.OPENCODE_CONFIG || [], others, INLINE].flat();
}

const section = (machine: MachineFiles, name: string): Loose =>
  Object.assign({}, ...configFiles(machine).map((file) => machine.config(file)[name])) as Loose;

function endpoints(machine: MachineFiles): ModelEndpoint[] {
  const configured = configFiles(machine)
    .toReversed()
    .flatMap((file) => entriesAt(machine, fieldOf(file, 'provider')));
  const settingsOf = (provider: string) => {
    const entries = configured.filter(({ name }) => name === provider);
    const inOptions = (key: string) => entries.map(({ field }) => field('options', key));
    return {
      keys: [...inOptions('apiKey'), fieldOf(AUTH_FILE, provider, 'key')],
      url: [fieldOf(INLINE, 'provider', provider, 'options', 'baseURL'), ...inOptions('baseURL')],
    };
  };
  const names = configured.map(({ name }) => name);
  return namedProviders(names, settingsOf, { anthropic: 'https://api.anthropic.com/v1' });
}

const ENTRIES = `*.json *.jsonc *.md agent agents command commands mode modes plugin plugins skill skills tool tools
  node_modules`;

function beside(machine: MachineFiles): (string | undefined)[] {
  const { OPENCODE_CONFIG, OPENCODE_CONFIG_DIR } = machine.env;
  const folders = ['$XDG_CONFIG_HOME/opencode', '~/.opencode', OPENCODE_CONFIG_DIR].filter(Boolean);
  return [
    ...folders.flatMap((folder) => words(ENTRIES).map((name) => `${folder}/${name}`)),
    ...words('~/.claude/skills ~/.claude/CLAUDE.md $XDG_CACHE_HOME/opencode/models.json'),
    OPENCODE_CONFIG,
    ...pathsIn(section(machine, 'skills').paths),
    ...configFiles(machine).flatMap((file) => pathsIn(machine.config(file).instructions)),
  ];
}

export const opencode: ToolDescriptor = {
  id: 'opencode',
  label: 'OpenCode',
  executable: 'opencode',
  testedVersion: '1.19.5',
  installHint: 'npm install -g opencode-ai',
  signIn: 'opencode auth login',
  reportsUsage: 'each-call',
  losesCancelledUsage: true,
  protocol: acp({ endsWithReply: true, inputComesLate: true, follow: followEvents }),
  reserved: `run acp --format= --dir= --cwd= -m= --model= --variant= --auto --dangerously-skip-permissions -s= --session=
    -c --continue --fork --port= --hostname= --mdns`,
  accepted: '--print-logs --log-level= --pure --mdns-domain= --cors=',
  thinkingLevels: 'per-model',
  agentDialect: 'opencode',
  reservedEnv: ['OPENCODE_CONFIG_CONTENT', 'OPENCODE_DB', 'OPENCODE_SERVER_USERNAME', 'OPENCODE_SERVER_PASSWORD'],
  // At the usual level its log quotes every command, and runs with the real home share that.
  env: { OPENCODE_LOG_LEVEL: 'ERROR' },
  inheritsEnv: `OPENCODE_* ${PROVIDER_KEYS}`,
  neverInheritsEnv: 'OPENCODE_PID OPENCODE_CLIENT',
  endpoints,
  hosts: `${PROVIDER_HOSTS} opencode.ai models.dev`,
  home: {
    path: '.config/opencode',
    shows: '',
    beside,
    movedBy: ['OPENCODE_CONFIG', 'OPENCODE_CONFIG_DIR'],
    signIns: [
      providerSignIns(AUTH_FILE),
      {
        label: SERVER_SIGN_INS,
        file: '$XDG_DATA_HOME/opencode/mcp-auth.json',
        entries: '*',
        tokens: 'tokens.accessToken tokens.refreshToken',
        times: 'tokens.expiresAt',
        account: 'serverUrl',
      },
    ],
  },
  instructions: 'each-start',
  skills: { under: 'scratch', path: 'skills', inRepository: ['.opencode/skills', '.claude/skills', '.agents/skills'] },
  leavesInRepository: ['.git/opencode', '.opencode/.gitignore'],
  managedMcp: true,
  ownServers: (machine) => section(machine, 'mcp'),
  async launch(run) {
    const { machine, home, instructions, skills, mcp, write } = run;
    // Snapshots serve only its own undo, and would copy the work to where all conversations can read it.
    const config: Loose = { ...machine.config(INLINE), snapshot: false };
    if (instructions)
      config.instructions = [...items(config.instructions), write('scratch', 'AGENTS.md', instructions)];
    if (skills) config.skills = { paths: [...items(section(machine, 'skills').paths), skills.directory] };
    // It merges this over its own configuration, so a server of the machine's can only be switched off. One that stays
    // is not copied, as a `{file:…}` in it is relative to where it is written.
    if (mcp) {
      const dropped = Object.keys(section(machine, 'mcp')).filter((name) => !Object.hasOwn(mcp.own, name));
      config.mcp = { ...record(config.mcp), ...Object.fromEntries(dropped.map((name) => [name, { enabled: false }])) };
    }
    const { args, env } = await privateServer(run);
    return {
      args: ['acp', ...args],
      env: { ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify(config), OPENCODE_DB: `${home}/sessions.db` },
    };
  },
};
