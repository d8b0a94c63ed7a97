import { option, type ToolDescriptor } from '../descriptor.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import { record, string } from '../loose-json.js';
import { replaceServers, serversIn, sessionsAnd } from './shared.js';

const quirks: AcpQuirks = {
  launched: ['thinkingLevel'],
  endsWithReply: true,
  authenticate(offered) {
    const methodId = ['xai.api_key', 'cached_token'].find((id) => offered.includes(id));
    if (!methodId) throw new Error('Grok is not logged in.');
    return { methodId, _meta: { headless: true } };
  },
  sessionParams: ({ instructions }) => (instructions ? { _meta: { rules: instructions } } : {}),
  onNotification(_, { update }, { turn }) {
    const { sessionUpdate, type, reason } = record(update);
    if (sessionUpdate === 'retry_state' && type === 'retrying') turn.retrying(string(reason));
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
  protocol: acp(quirks),
  reserved: `agent stdio headless serve leader --always-approve --yolo --no-auto-update --no-alt-screen -p --print
    --single= --output-format= --permission-mode= -m= --model= --reasoning-effort= --effort= -r= --resume= -c --continue
    -s= --session-id= --fork-session --system-prompt-override= --cwd= -w= --worktree= --ref=`,
  thinkingLevels: ['low', 'medium', 'high'],
  ownModels: /^grok-/,
  inheritsEnv: 'GROK_* XAI_API_KEY',
  home: { path: '.grok', variable: 'GROK_HOME', mirror: { private: sessionsAnd('memory') } },
  instructions: 'new-session',
  skills: { under: 'home', path: 'skills', inRepository: ['.grok/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers: serversIn('config.toml', 'mcp_servers'),
  launch(run) {
    replaceServers(run, 'config.toml', run.mcp?.own, 'mcp_servers');
    return {
      args: ['--no-auto-update', 'agent', '--always-approve', ...option('--effort', run.thinkingLevel)],
      lastArgs: ['stdio'],
    };
  },
};
