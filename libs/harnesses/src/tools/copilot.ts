import { option, type ToolDescriptor } from '../descriptor.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import type { Turn } from '../drivers/turn.js';
import { count, record, string } from '../loose-json.js';
import { tokensIn } from '../token-counts.js';
import { COPILOT_HOSTS } from './endpoints.js';
import { addInstructions, sessionsAnd, without } from './shared.js';

const events = ['assistant.usage', 'model.call_failure', 'session.error', 'session.warning', 'session.info'];

/** It repeats each remark of its own as if the model had said it, and ends a failed turn like any other. */
const lastRemarks = new WeakMap<Turn, string>();

const readEvents: AcpQuirks['onNotification'] = (method, { type, data, agentId, update }, { turn }) => {
  if (method !== 'github.com/copilot/sessionEvent') {
    const echoed = /^(?:Info|Warning|Error): (.*)/s.exec(string(record(record(update).content).text))?.[1];
    return echoed !== undefined && echoed === lastRemarks.get(turn);
  }
  const event = record(data);
  const [message, status] = [string(event.message), count(event.statusCode)];
  if (message) lastRemarks.set(turn, message);
  if (type === 'assistant.usage')
    turn.spend(
      string(event.model),
      tokensIn({ ...event, totalTokens: count(event.inputTokens) + count(event.outputTokens) }),
    );
  else if (type === 'model.call_failure') turn.retrying(`${status || ''} ${string(event.errorMessage)}`.trim(), status);
  else if (type === 'session.error' && !agentId) turn.fail(message, { status });
  else if (type !== 'session.info') turn.notice(message);
  return true;
};

export const copilot: ToolDescriptor = {
  id: 'copilot',
  label: 'GitHub Copilot CLI',
  executable: 'copilot',
  // The first to pass on its events.
  minVersion: '1.0.81',
  testedVersion: '1.0.102',
  installHint: 'npm install -g @github/copilot',
  signIn: 'copilot login',
  reportsUsage: 'each-call',
  protocol: acp({
    launched: ['model', 'thinkingLevel'],
    endsWithReply: true,
    usageIsCumulative: true,
    clientMeta: { 'github.com/copilot': { events } },
    onNotification: readEvents,
  }),
  reserved: `-p= --prompt= --output-format= --allow-all --allow-all-tools --allow-all-paths --allow-all-urls --yolo
    --no-ask-user --model= --reasoning-effort= --effort= --resume= --continue --acp --port= --config-dir=`,
  thinkingLevels: ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'],
  inheritsEnv: 'COPILOT_* GH_HOST',
  neverInheritsEnv: 'COPILOT_CLI COPILOT_AGENT_SESSION_ID COPILOT_LOADER_PID',
  endpoints: () => [
    { keys: ['COPILOT_PROVIDER_API_KEY', 'COPILOT_PROVIDER_BEARER_TOKEN'], url: ['COPILOT_PROVIDER_BASE_URL'] },
  ],
  hosts: COPILOT_HOSTS,
  home: {
    path: '.copilot',
    variable: 'COPILOT_HOME',
    shows: 'config.json settings.json mcp-config.json lsp-config.json agents instructions installed-plugins',
    trim: { 'config.json': without('trusted_folders', 'trustedFolders') },
    mirror: { private: sessionsAnd('command-history.*|data\\.db.*') },
  },
  instructions: 'each-start',
  skills: { under: 'home', path: 'skills', inRepository: ['.github/skills', '.claude/skills', '.agents/skills'] },
  managedMcp: false,
  launch(run) {
    addInstructions(run, 'copilot-instructions.md');

    const settings = [...option('--model', run.model), ...option('--reasoning-effort', run.thinkingLevel)];
    return { args: ['--acp', '--allow-all', '--no-ask-user', ...settings] };
  },
};
