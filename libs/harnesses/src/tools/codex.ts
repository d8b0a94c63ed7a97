import type { McpServerConfig } from '@retinue/contracts';
import type { Launching, ToolDescriptor } from '../descriptor.js';
import { codexAppServer } from '../drivers/codex/app-server.js';
import { keyToSignInWith } from '../drivers/codex/sign-in.js';
import { record, records, string } from '../loose-json.js';
import { SERVER_SIGN_INS, type MachineFiles, type ModelEndpoint } from '../tool-home.js';
import { entriesAt, fieldOf, OPENAI_HOSTS } from './endpoints.js';
import { mapValues, serversIn, sessionsAnd, without } from './shared.js';

/** An unknown key can be fatal, so only those that it knows are passed on. */
const SERVER_KEYS = /^(command|args|cwd|url|enabled_tools|disabled_tools|required|scopes|(startup|tool)_timeout_sec)$/;

const asCodexServer = (server: McpServerConfig) => ({
  ...Object.fromEntries(Object.entries(server).filter(([key]) => SERVER_KEYS.test(key))),
  ...(server.command ? { env: server.env ?? {} } : { http_headers: server.headers ?? {} }),
});

function configuration(run: Launching) {
  const { machine, instructions, variables, mcp, serviceTier } = run;
  const own = machine.config('config.toml');
  const [policy, skills] = [record(own.shell_environment_policy), record(own.skills)];
  const providerKeys = records(Object.values(record(own.model_providers))).map(({ env_key }) => string(env_key));
  return {
    ...own,
    developer_instructions: `${string(own.developer_instructions)}\n\n${instructions}`.trim() || undefined,
    // Signing in with a key would otherwise save it, where the machine's own sign-in belongs.
    ...(keyToSignInWith(run) && { cli_auth_credentials_store: 'ephemeral' }),
    // With no grace period, a turn waits until each server has started or failed.
    mcp_optional_startup_grace_ms: 0,
    // A login shell would reset the PATH, and lose `retinue`.
    allow_login_shell: false,
    // By default it keeps any variable with KEY, SECRET or TOKEN in its name from commands, the run's own too.
    shell_environment_policy: {
      set: policy.set,
      inherit: 'all',
      ignore_default_excludes: true,
      exclude: ['OPENAI_API_KEY', 'CODEX_API_KEY', ...providerKeys].filter((name) => name && !(name in variables)),
    },
    // Sub-agents can outlast the turn, memories cross conversations, and a snapshot writes the variables to disk.
    features: {
      ...record(own.features),
      multi_agent: false,
      memories: false,
      shell_snapshot: false,
      ...(serviceTier && { fast_mode: true }),
    },
    // The desktop app writes entries with no path, which the command line rejects.
    skills: { ...skills, config: records(skills.config).filter(({ path }) => path) },
    ...(mcp && { mcp_servers: { ...mcp.own, ...mapValues(mcp.given, asCodexServer) } }),
  };
}

function endpoints(machine: MachineFiles): ModelEndpoint[] {
  const { auth_mode, tokens, OPENAI_API_KEY: stored } = machine.config('auth.json');
  // The base URL would also move a subscription's requests, which go to another host.
  const hasSubscription = auth_mode ? auth_mode !== 'apikey' : Boolean(tokens) && !stored;
  const custom = entriesAt(machine, fieldOf('config.toml', 'model_providers'));
  const storedKey = fieldOf('auth.json', 'OPENAI_API_KEY');
  // A key that a custom provider names is that provider's, and must not be sent to OpenAI.
  const isFree = (name: string): boolean => !custom.some(({ entry }) => entry.env_key === name);
  return [
    {
      keys: [storedKey, ...['OPENAI_API_KEY', 'CODEX_API_KEY'].filter(isFree)],
      url: hasSubscription ? [] : [fieldOf('config.toml', 'openai_base_url'), 'OPENAI_BASE_URL'],
      defaultUrl: 'https://api.openai.com/v1',
    },
    ...custom.map(({ entry, field }) => ({
      keys: [
        string(entry.env_key),
        field('experimental_bearer_token'),
        ...(entry.requires_openai_auth && !hasSubscription ? [storedKey] : []),
      ],
      url: [field('base_url')],
    })),
  ];
}

export const codex: ToolDescriptor = {
  id: 'codex',
  label: 'Codex',
  executable: 'codex',
  fallbackPaths: ['Codex', 'ChatGPT'].map((app) => `/Applications/${app}.app/Contents/Resources/codex`),
  minVersion: '0.100.0',
  testedVersion: '0.177.4',
  installHint: 'npm install -g @openai/codex',
  signIn: 'codex login',
  reportsUsage: 'each-call',
  protocol: codexAppServer,
  stall: { afterMs: 10 * 60_000, reason: 'codex_semantic_inactivity' },
  reserved: 'app-server resume --listen=',
  accepted: '-c= --config= --enable= --disable= --strict-config --analytics-default-enabled',
  reservedSettings: {
    flags: ['-c', '--config'],
    keys: /^(profiles\.[^.]+\.)?(shell_environment_policy|mcp_servers|approval_policy|sandbox_mode|developer_instructions|cli_auth_credentials_store)\b/,
  },
  thinkingLevels: 'per-model',
  serviceTiers: 'per-model',
  ownModels: /^(gpt-|o\d|codex-)/,
  inheritsEnv: 'OPENAI_* AZURE_OPENAI_* CODEX_API_KEY CODEX_CA_CERTIFICATE',
  endpoints,
  hosts: OPENAI_HOSTS,
  home: {
    path: '.codex',
    variable: 'CODEX_HOME',
    shows: '*config.toml hooks.json .env installation_id models_cache.json agents plugins/cache',
    trim: { 'config.toml': without('projects') },
    envFiles: [{ ...fieldOf('.env'), wins: true }],
    signIns: [
      {
        label: 'ChatGPT sign-in',
        file: 'auth.json',
        tokens: 'tokens.access_token tokens.refresh_token tokens.id_token',
        times: 'last_refresh',
        account: 'tokens.account_id',
      },
      {
        label: SERVER_SIGN_INS,
        file: '.credentials.json',
        entries: '*',
        tokens: 'access_token refresh_token',
        times: 'expires_at',
        account: 'server_url',
      },
    ],
    mirror: { private: sessionsAnd('archived_sessions', 'shell_snapshots', 'memories', '.*\\.sqlite.*', 'sqlite') },
  },
  instructions: 'new-session',
  skills: { under: 'home', path: 'skills', inRepository: ['.codex/skills', '.agents/skills'] },
  managedMcp: true,
  mcpTransports: ['stdio', 'http'],
  keepsEnvFromServers: true,
  ownServers: serversIn('config.toml', 'mcp_servers'),
  launch(run) {
    run.write('home', 'config.toml', configuration(run));
    return { args: ['app-server', '--listen', 'stdio://'] };
  },
};
