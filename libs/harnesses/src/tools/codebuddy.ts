import { words, type ToolDescriptor } from '../descriptor.js';
import { claudeStreamJson } from '../drivers/claude-stream-json.js';
import { record } from '../loose-json.js';
import { CLAUDE_STYLE_RESERVED, claudeStyleArguments } from './claude.js';
import { addInstructions, sessionsAnd } from './shared.js';

export const codebuddy: ToolDescriptor = {
  id: 'codebuddy',
  label: 'CodeBuddy',
  executable: 'codebuddy',
  testedVersion: '2.192.0',
  installHint: 'npm install -g @tencent-ai/codebuddy-code',
  signIn: 'codebuddy /login',
  protocol: claudeStreamJson,
  reserved: CLAUDE_STYLE_RESERVED,
  thinkingLevels: ['minimal', 'low', 'medium', 'high', 'xhigh', 'max'],
  inheritsEnv: 'CODEBUDDY_* DISABLE_TELEMETRY DISABLE_AUTOUPDATER',
  home: {
    path: '.codebuddy',
    variable: 'CODEBUDDY_CONFIG_DIR',
    mirror: { private: sessionsAnd('traces', 'file-history') },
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
    // These three stall even in bypass mode.
    return {
      args: [...words('--disallowedTools AskUserQuestion EnterPlanMode ExitPlanMode'), ...claudeStyleArguments(run)],
    };
  },
};
