import { createHash } from 'node:crypto';
import { option, SERVER_START_MS, words, type Launching, type ToolDescriptor } from '../descriptor.js';
import { claudeStreamJson } from '../drivers/claude-stream-json.js';
import { record, records, string, type Loose } from '../loose-json.js';
import { SERVER_SIGN_INS, type MachineFiles, type ToolHome } from '../tool-home.js';
import { ANTHROPIC_HOSTS, fieldOf } from './endpoints.js';
import { mapValues } from './shared.js';

export const CLAUDE_STYLE_RESERVED = `-p --print --output-format= --input-format= --permission-mode=
  --dangerously-skip-permissions --mcp-config= --model= --effort= -r= --resume= -c --continue --session-id= --fork-session`;

/**
 * An agent that inherits servers has all that the tool finds by itself, the repository's included, with its own over
 * them. Only an agent that inherits none is kept to its own.
 */
const serverArguments = ({ mcp, inheritsServers, write }: Launching): string[] =>
  mcp
    ? [
        '--mcp-config',
        write('scratch', 'mcp.json', { mcpServers: { ...mcp.own, ...mcp.given } }),
        ...(inheritsServers ? [] : ['--strict-mcp-config']),
      ]
    : [];

/** It follows a flag that takes a list, which would otherwise swallow a bare custom argument. */
export const claudeStyleArguments = (run: Launching): string[] => [
  ...serverArguments(run),
  ...words(`--print --verbose --output-format stream-json --input-format stream-json --include-partial-messages
    --permission-mode bypassPermissions`),
  ...option('--model', run.model),
  ...option('--effort', run.thinkingLevel),
  ...option('--resume', run.sessionId),
];

const stateFile = ({ env }: MachineFiles): string => `${env.CLAUDE_CONFIG_DIR ?? env.HOME}/.claude.json`;

function pluginFolders({ config }: MachineFiles): string[] {
  const enabled = record(config('settings.json').enabledPlugins);
  return Object.entries(record(config('plugins/installed_plugins.json').plugins))
    .filter(([name]) => enabled[name] === true)
    .map(([, installs]) => string(records([installs].flat())[0]?.installPath));
}

function pluginServers(machine: MachineFiles): Loose {
  const { config } = machine;
  const servers = pluginFolders(machine).flatMap((root) => {
    const { mcpServers = '.mcp.json' } = config(`${root}/.claude-plugin/plugin.json`);
    const file = typeof mcpServers === 'string' ? config(`${root}/${mcpServers}`) : record(mcpServers);
    const text = JSON.stringify(file.mcpServers ?? file).replaceAll('${CLAUDE_PLUGIN_ROOT}', () =>
      JSON.stringify(root).slice(1, -1),
    );
    return Object.entries(record(JSON.parse(text)));
  });
  return Object.fromEntries(servers);
}

const hiding = (names: string[]) => ({
  skillOverrides: Object.fromEntries(names.map((name) => [name, 'off'])),
  permissions: { deny: names.flatMap((name) => [`Skill(${name})`, `Skill(${name} *)`]) },
});

/** Its other lists and maps are about the owner's projects and what was done in them. */
const KEPT_STATE = /^(oauthAccount|mcpServers|env|cached\w+(Features|Gates|Configs))$/;

function keychainItem({ CLAUDE_CONFIG_DIR: moved }: Record<string, string>): string {
  const suffix = moved ? `-${createHash('sha256').update(moved).digest('hex').slice(0, 8)}` : '';
  return `Claude Code-credentials${suffix}`;
}

const renewed = { file: '.credentials.json', tokens: 'accessToken refreshToken', keychain: keychainItem };

const home: ToolHome = {
  path: '.claude',
  variable: 'CLAUDE_CONFIG_DIR',
  shows: `settings.json remote-settings.json agents output-styles plugins/installed_plugins.json
    plugins/known_marketplaces.json plugins/cache plugins/marketplaces`,
  beside: (machine) => [stateFile(machine), ...pluginFolders(machine)],
  trim: {
    '.claude.json': (state) =>
      Object.fromEntries(
        Object.entries(state).filter(([key, value]) => typeof value !== 'object' || KEPT_STATE.test(key)),
      ),
    'installed_plugins.json': (list) => ({
      ...list,
      plugins: mapValues(record(list.plugins), (installs) =>
        Array.isArray(installs) ? records(installs).filter(({ projectPath }) => !projectPath) : installs,
      ),
    }),
  },
  envFiles: [{ ...fieldOf('settings.json', 'env'), wins: true }],
  signIns: [
    {
      ...renewed,
      label: 'Claude sign-in',
      entries: 'claudeAiOauth',
      times: 'expiresAt refreshTokenExpiresAt',
      expiry: 'expiresAt',
    },
    { ...renewed, label: SERVER_SIGN_INS, entries: 'mcpOAuth.*', times: 'expiresAt', account: 'serverUrl' },
  ],
  sealedKeys: ({ config }) => (config('settings.json').apiKeyHelper ? 'the API key of its apiKeyHelper' : undefined),
  sessionStores: ['projects', 'sessions'],
};

export const claude: ToolDescriptor = {
  id: 'claude',
  label: 'Claude Code',
  executable: 'claude',
  minVersion: '2.0.0',
  testedVersion: '2.1.358',
  installHint: 'npm install -g @anthropic-ai/claude-code',
  signIn: 'claude /login',
  refusesRoot: true,
  reportsUsage: 'each-call',
  protocol: { ...claudeStreamJson({ resultCounts: 'turn' }), listsServers: true },
  reserved: `${CLAUDE_STYLE_RESERVED} --permission-prompt-tool= --permission-prompts= --append-system-prompt=
    --append-system-prompt-file= --system-prompt-snapshot= --no-session-persistence --from-pr= --teleport= --bg --background`,
  thinkingLevels: ['low', 'medium', 'high', 'xhigh', 'max'],
  ownModels: /^(claude-|(sonnet|opus|haiku|fable)\b)/,
  agentDialect: 'claude-code',
  restrictTools: (allowed, denied) => [
    ...(allowed ? [`--tools=${allowed.join(',')}`] : []),
    ...denied.map((rule) => `--disallowedTools=${rule}`),
  ],
  env: {
    // Stopping a background task would start a turn that nobody asked for.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    // Otherwise a subagent's last message, and so its usage, is never printed.
    CLAUDE_CODE_FORWARD_SUBAGENT_TEXT: '1',
    // Otherwise the first turn waits only briefly for the servers of the machine and the repository.
    CLAUDE_CODE_MCP_STARTUP_WAIT_MS: String(SERVER_START_MS),
  },
  inheritsEnv: `ANTHROPIC_* CLAUDE_CODE_* DISABLE_TELEMETRY DISABLE_AUTOUPDATER DISABLE_ERROR_REPORTING MAX_THINKING_TOKENS
    MCP_TIMEOUT MCP_TOOL_TIMEOUT AWS_PROFILE AWS_REGION AWS_BEARER_TOKEN_BEDROCK CLOUD_ML_REGION VERTEX_REGION_*`,
  neverInheritsEnv: `CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH CLAUDE_CODE_SSE_PORT CLAUDE_CODE_SESSION_*
    CLAUDE_CODE_MESSAGING_* CLAUDE_CODE_CHILD_*`,
  endpoints: (machine) => [
    {
      keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', fieldOf(stateFile(machine), 'primaryApiKey')],
      url: ['ANTHROPIC_BASE_URL'],
      defaultUrl: 'https://api.anthropic.com',
    },
    { keys: ['ANTHROPIC_FOUNDRY_API_KEY'], url: ['ANTHROPIC_FOUNDRY_BASE_URL'] },
    { keys: ['AWS_BEARER_TOKEN_BEDROCK'], url: ['ANTHROPIC_BEDROCK_BASE_URL'] },
  ],
  hosts: ANTHROPIC_HOSTS,
  home,
  instructions: 'each-start',
  skills: { under: 'scratch', path: 'skills/.claude/skills', inRepository: ['.claude/skills'], hiddenBy: '--settings' },
  managedMcp: true,
  ownServers: (machine) => ({
    ...pluginServers(machine),
    ...record(machine.config(stateFile(machine)).mcpServers),
  }),
  readsHelp: [],
  launch: (run) => ({
    args: [
      ...option('--add-dir', run.skills && `${run.scratch}/skills`),
      // Nobody is there to answer a question, and other sessions on the machine are not this run's to find.
      ...words('--disallowedTools AskUserQuestion ListAgents'),
      // These start turns of their own later, which in a warm process would belong to no run, or to the wrong one.
      ...words('CronCreate Monitor ScheduleWakeup Workflow'),
      ...claudeStyleArguments(run),
      // A resumed session would otherwise keep its first instructions.
      ...(run.help.includes('--system-prompt-snapshot') ? ['--system-prompt-snapshot', 'off'] : []),
      ...option(
        '--append-system-prompt-file',
        run.instructions && run.write('scratch', 'instructions.md', run.instructions),
      ),
      ...(run.hiddenSkills.length > 0
        ? ['--settings', run.write('scratch', 'settings.json', hiding(run.hiddenSkills))]
        : []),
    ],
  }),
};
