import { SERVER_START_MS, words, type ToolDescriptor } from '../descriptor.js';
import { claudeStreamJson } from '../drivers/claude-stream-json.js';
import { record } from '../loose-json.js';
import { CLAUDE_STYLE_RESERVED, claudeStyleArguments } from './claude.js';
import { fieldOf, providersAt } from './endpoints.js';
import { addInstructions, mapValues, sessionsAnd, without } from './shared.js';

export const codebuddy: ToolDescriptor = {
  id: 'codebuddy',
  label: 'CodeBuddy',
  executable: 'codebuddy',
  testedVersion: '2.192.0',
  installHint: 'npm install -g @tencent-ai/codebuddy-code',
  signIn: 'codebuddy /login',
  reportsUsage: 'each-call',
  protocol: claudeStreamJson({ resultCounts: 'session', inputHoldsCache: true }),
  reserved: CLAUDE_STYLE_RESERVED,
  thinkingLevels: ['minimal', 'low', 'medium', 'high', 'xhigh', 'max'],
  env: {
    CODEBUDDY_CODE_DISABLE_BACKGROUND_TASKS: '1',
    CODEBUDDY_DISABLE_CRON: '1',
    // After 2 s it would go on without the servers that are still starting.
    CODEBUDDY_FIRST_RUN_MCP_PREWAIT_TIMEOUT_MS: String(SERVER_START_MS),
  },
  reservedEnv: ['CODEBUDDY_SHELL_PREPEND_PATH'],
  inheritsEnv: 'CODEBUDDY_* DISABLE_TELEMETRY DISABLE_AUTOUPDATER',
  endpoints: (machine) => providersAt(machine, fieldOf('models.json', 'models'), ['apiKey'], 'url'),
  hosts: 'www.codebuddy.ai www.codebuddy.cn copilot.tencent.com',
  home: {
    path: '.codebuddy',
    variable: 'CODEBUDDY_CONFIG_DIR',
    shows:
      'settings.json models.json .mcp.json mcp.json agents output-styles plugins/*.json plugins/cache plugins/marketplaces',
    beside: () => ['~/.codebuddy.json'],
    trim: { '.codebuddy.json': without('projects') },
    envFiles: [{ ...fieldOf('settings.json', 'env'), wins: true }],
    signIns: ['~/.local/share', '~/Library/Application Support'].map((data) => ({
      label: 'CodeBuddy sign-in',
      file: `${data}/CodeBuddyExtension/Data/Public/auth/*.info`,
      tokens: 'auth.accessToken auth.refreshToken',
      times: 'auth.expiresAt auth.refreshExpiresAt auth.lastRefreshTime',
      account: 'account.uid',
    })),
    mirror: { private: sessionsAnd('traces', 'file-history', 'shell-snapshots', 'todos', 'tasks', 'plans') },
  },
  instructions: 'each-start',
  skills: { under: 'home', path: 'skills', inRepository: ['.codebuddy/skills'] },
  managedMcp: true,
  ownServers: ({ config, env }) =>
    record(
      ['.mcp.json', 'mcp.json', `${env.HOME}/.codebuddy.json`].map(config).find((file) => file.mcpServers)?.mcpServers,
    ),
  launch(run) {
    addInstructions(run, 'CODEBUDDY.md');
    // It waits only for the servers whose tools it does not defer.
    const mcp = run.mcp && {
      ...run.mcp,
      given: mapValues(run.mcp.given, (server) => ({ defer_loading: false, ...server })),
    };
    return {
      // Its login shell would lose `retinue`.
      env: { CODEBUDDY_SHELL_PREPEND_PATH: run.machine.env.PATH! },
      // Three stall even in bypass mode, and the last starts turns of its own.
      args: [
        ...words('--disallowedTools AskUserQuestion EnterPlanMode ExitPlanMode Monitor'),
        ...claudeStyleArguments({ ...run, mcp }),
      ],
    };
  },
};
