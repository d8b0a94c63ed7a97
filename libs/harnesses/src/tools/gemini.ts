import { option, type Launching, type ToolDescriptor } from '../descriptor.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import { count, record, records, string, type Loose } from '../loose-json.js';
import { tokensIn } from '../token-counts.js';
import { SERVER_SIGN_INS, type MachineFiles } from '../tool-home.js';
import { fieldOf, GOOGLE_HOSTS } from './endpoints.js';
import { DEBUG_LOG, followJournal, readJournal } from './gemini-journal.js';
import { addInstructions, serversIn, sessionsAnd } from './shared.js';

const CODE_OR_IMPORT = /(`{1,3})[^]*?\1|(?<!\S)@[a-z./][^\s`]*/gi;

/** Outside code, it takes `@word` for a file to import, and replaces it. */
const withoutImports = (text: string): string =>
  text.replaceAll(CODE_OR_IMPORT, (found) => (found.startsWith('@') ? `\`${found}\`` : found));

const quirks: AcpQuirks = {
  launched: ['model'],
  endsWithReply: true,
  onNotification: readJournal,
  follow: followJournal,
  // For a version that keeps no journal. Thinking, which is billed as output, and cached input come only as totals. They go to the busiest models first.
  usageByModel({ usage, _meta }) {
    let [cached, thought] = [count(record(usage).cachedReadTokens), count(record(usage).thoughtTokens)];
    return records(record(record(_meta).quota).model_usage)
      .map(({ model, token_count }) => ({ model: string(model), ...tokensIn(token_count) }))
      .toSorted((a, b) => b.input - a.input)
      .map(({ model, input, output }) => {
        const cacheRead = Math.min(cached, input);
        const tokens = { input: input - cacheRead, output: output + thought, cacheRead };
        [cached, thought] = [cached - cacheRead, 0];
        return [model, tokens];
      });
  },
};

const chosenSignIn = ({ config }: MachineFiles): string =>
  string(record(record(config('settings.json').security).auth).selectedType);

/** What it would choose in a terminal. Over ACP it reads none of these variables for that. */
function signInOf(machine: MachineFiles, variables = {}): string | undefined {
  const env: Loose = { ...machine.config('~/.env'), ...machine.config('.env'), ...machine.env, ...variables };
  if (chosenSignIn(machine)) return chosenSignIn(machine);
  if (env.GOOGLE_GENAI_USE_GCA === 'true') return 'oauth-personal';
  if (env.GOOGLE_GENAI_USE_VERTEXAI === 'true') return 'vertex-ai';
  if (env.GEMINI_API_KEY) return 'gemini-api-key';
  return env.GEMINI_CLI_USE_COMPUTE_ADC === 'true' ? 'compute-default-credentials' : undefined;
}

function settingsFor({ machine, variables, mcp }: Launching) {
  const own = machine.config('settings.json');
  const security = record(own.security);
  const auth = { ...record(security.auth), selectedType: signInOf(machine, variables) };
  return { ...own, security: { ...security, auth }, ...(mcp && { mcpServers: mcp.own }) };
}

export const gemini: ToolDescriptor = {
  id: 'gemini',
  label: 'Gemini CLI',
  executable: 'gemini',
  testedVersion: '0.72.0',
  installHint: 'npm install -g @google/gemini-cli',
  signIn: 'gemini',
  reportsUsage: 'each-call',
  protocol: acp(quirks),
  reserved: `--acp --experimental-acp -p= --prompt= -i= --prompt-interactive= -y --yolo --approval-mode= -m= --model=
    -r= --resume= -o= --output-format=`,
  ownModels: /^gemini-/,
  // An untrusted folder silently cancels the approval mode.
  env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
  reservedEnv: ['GEMINI_DEBUG_LOG_FILE'],
  inheritsEnv: `GEMINI_* GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL GOOGLE_CLOUD_PROJECT
    GOOGLE_CLOUD_LOCATION GOOGLE_GENAI_*`,
  neverInheritsEnv: 'GEMINI_CLI GEMINI_CLI_IDE_*',
  endpoints: (machine) => {
    const usesVertex = signInOf(machine) === 'vertex-ai';
    const keys = ['GEMINI_API_KEY', 'GOOGLE_API_KEY'];
    return [
      usesVertex
        ? { keys, url: ['GOOGLE_VERTEX_BASE_URL'], defaultUrl: 'https://aiplatform.googleapis.com' }
        : { keys, url: ['GOOGLE_GEMINI_BASE_URL'], defaultUrl: 'https://generativelanguage.googleapis.com' },
    ];
  },
  hosts: `${GOOGLE_HOSTS} www.googleapis.com`,
  home: {
    path: '.gemini',
    variable: 'GEMINI_CLI_HOME',
    variableNamesParent: true,
    shows: `settings.json .env google_accounts.json gemini-credentials.json installation_id mcp-server-enablement.json
      agents extensions policies`,
    envFiles: [fieldOf('.env'), fieldOf('~/.env')],
    signIns: [
      {
        label: 'Google sign-in',
        file: 'oauth_creds.json',
        tokens: 'access_token refresh_token id_token',
        times: 'expiry_date',
      },
      {
        label: SERVER_SIGN_INS,
        file: 'mcp-oauth-tokens.json',
        entries: '*',
        tokens: 'token.accessToken token.refreshToken',
        times: 'token.expiresAt updatedAt',
        account: 'serverName',
      },
    ],
    sealedKeys: ({ text }) => (text('gemini-credentials.json') ? 'the keys in gemini-credentials.json' : undefined),
    mirror: { private: sessionsAnd('projects\\.json', 'debug\\.log') },
  },
  instructions: 'each-start',
  skills: { under: 'home', path: 'skills', inRepository: ['.gemini/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers: serversIn('settings.json'),
  launch(run) {
    addInstructions({ ...run, instructions: withoutImports(run.instructions) }, 'GEMINI.md');
    run.write('home', 'settings.json', settingsFor(run));
    return {
      args: ['--acp', '--approval-mode', 'yolo', ...option('--model', run.model)],
      env: { GEMINI_DEBUG_LOG_FILE: run.write('home', DEBUG_LOG, '') },
    };
  },
};
