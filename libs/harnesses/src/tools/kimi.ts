import type { ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { addInstructions, replaceServers, serversIn, sessionsAnd } from './shared.js';

export const kimi: ToolDescriptor = {
  id: 'kimi',
  label: 'Kimi CLI',
  executable: 'kimi',
  testedVersion: '2.11.1',
  installHint: 'npm install -g @moonshot-ai/kimi-code',
  signIn: 'kimi login',
  protocol: acp({
    endsWithReply: true,
    retryNotice: /^\s*Model request failed; retrying \(attempt \d+\) · in \S+ · (.+)/,
  }),
  reserved: 'acp --session= --resume= --continue',
  thinkingLevels: 'per-model',
  ownModels: /^kimi-/,
  inheritsEnv: 'KIMI_* MOONSHOT_API_KEY',
  home: { path: '.kimi-code', variable: 'KIMI_CODE_HOME', mirror: { private: sessionsAnd('user-history') } },
  instructions: 'new-session',
  skills: { under: 'home', path: 'skills', inRepository: ['.kimi-code/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers: serversIn('mcp.json'),
  launch(run) {
    addInstructions(run, 'AGENTS.md');
    replaceServers(run, 'mcp.json', run.mcp?.own);
    return { args: ['acp'] };
  },
};
