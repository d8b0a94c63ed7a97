import type { ToolDescriptor } from '../descriptor.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import { record, string } from '../loose-json.js';
import { tokensIn } from '../token-counts.js';
import { entriesAt, fieldOf } from './endpoints.js';
import { replaceServers, serversIn, sessionsAnd } from './shared.js';

const quirks: AcpQuirks = {
  endsWithReply: true,
  authenticate(offered) {
    const methodId = ['cached_token', 'xai.api_key'].find((id) => offered.includes(id));
    if (!methodId) throw new Error('Grok is not logged in.');
    return { methodId, _meta: { headless: true } };
  },
  serverStart: { begun: '_x.ai/mcp/init_progress', ended: '_x.ai/mcp_initialized' },
  sessionParams: ({ instructions }) => ({
    _meta: { rules: instructions || undefined, startupHints: { nonInteractive: true } },
  }),
  onNotification(_, { update }, { turn, model }) {
    const { sessionUpdate, type, reason, usage } = record(update);
    if (sessionUpdate === 'response_completed') turn.spend(model, tokensIn(usage));
    if (sessionUpdate === 'auto_compact_completed') turn.compacted();
    if (sessionUpdate === 'retry_state' && type === 'retrying') {
      turn.restartAnswer();
      turn.retrying(string(reason));
    }
    return sessionUpdate === 'retry_state';
  },
};

export const grok: ToolDescriptor = {
  id: 'grok',
  label: 'Grok',
  executable: 'grok',
  minVersion: '0.2.89',
  testedVersion: '1.0.41',
  installHint: 'npm install -g @xai-official/grok',
  signIn: 'grok login',
  reportsUsage: 'each-call',
  protocol: acp(quirks),
  reserved: `agent stdio headless serve leader --always-approve --yolo --no-auto-update --no-alt-screen -p --print
    --single= --output-format= --permission-mode= -m= --model= --reasoning-effort= --effort= -r= --resume= -c --continue
    -s= --session-id= --fork-session --system-prompt-override= --cwd= -w= --worktree= --ref=`,
  accepted: '--agent-profile= --plugin-dir= --cli-chat-proxy-base-url= --xai-api-base-url= --debug --debug-file=',
  thinkingLevels: 'per-model',
  env: {
    // In an untrusted folder it silently ignores the repository's instructions and skills.
    GROK_FOLDER_TRUST: '0',
    GROK_ASK_USER_QUESTION: '0',
    // They outlast the turn.
    GROK_WORKFLOWS: '0',
    // These serve only its own screen, and are model requests that no turn's usage counts.
    GROK_TURN_SUMMARY: '0',
    GROK_SESSION_RECAP: '0',
    GROK_TITLE_REFRESH: '0',
  },
  ownModels: /^grok-/,
  reservedEnv: ['GROK_AUTH_PATH', 'GROK_CLAUDE_MCPS_ENABLED', 'GROK_CURSOR_MCPS_ENABLED'],
  inheritsEnv: 'GROK_* XAI_API_KEY',
  endpoints: (machine) => [
    ...entriesAt(machine, fieldOf('config.toml', 'model')).map(({ entry: { api_key, env_key }, field }) => ({
      keys: api_key || env_key ? [field('api_key'), ...[env_key].flat().map(string)] : ['XAI_API_KEY'],
      url: [field('base_url')],
    })),
    {
      keys: ['XAI_API_KEY'],
      url: ['GROK_XAI_API_BASE_URL', fieldOf('config.toml', 'endpoints', 'xai_api_base_url')],
      defaultUrl: 'https://api.x.ai/v1',
    },
  ],
  hosts: 'api.x.ai auth.x.ai accounts.x.ai cli-chat-proxy.grok.com',
  home: {
    path: '.grok',
    variable: 'GROK_HOME',
    shows: '*.toml version.json agents personas plugins bin',
    signIns: [
      {
        label: 'Grok sign-in',
        file: 'auth.json',
        entries: '*',
        tokens: 'key refresh_token',
        times: 'expires_at create_time',
        expiry: 'expires_at',
        account: 'user_id auth_mode',
      },
    ],
    beside: ({ env }) => [env.GROK_AUTH_PATH],
    movedBy: ['GROK_AUTH_PATH'],
    mirror: { private: sessionsAnd('memory.*|crash|trace-exports|worktrees.*|active_sessions.*|leader.*') },
  },
  instructions: 'new-session',
  skills: { under: 'home', path: 'skills', inRepository: ['.grok/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers: serversIn('config.toml', 'mcp_servers'),
  launch(run) {
    replaceServers(run, 'config.toml', run.mcp?.own, 'mcp_servers');
    return {
      args: ['--no-auto-update', 'agent', '--always-approve', '--no-leader'],
      lastArgs: ['stdio'],
      env: {
        // A refreshed token is then locked and saved where the machine's other processes look for it.
        ...(run.hasRealHome && { GROK_AUTH_PATH: run.machine.env.GROK_AUTH_PATH ?? `${run.machine.home}/auth.json` }),
        // It would add the servers of these other tools.
        ...(run.mcp && { GROK_CLAUDE_MCPS_ENABLED: '0', GROK_CURSOR_MCPS_ENABLED: '0' }),
      },
    };
  },
};
