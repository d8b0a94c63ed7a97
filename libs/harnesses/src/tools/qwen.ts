import { option, type ToolDescriptor } from '../descriptor.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import { tokensIn } from '../drivers/acp/usage.js';
import { record } from '../loose-json.js';
import { addInstructions, replaceServers, serversIn, sessionsAnd } from './shared.js';

/** Each model request's usage comes on an empty piece of text. */
const countUsage: AcpQuirks['onNotification'] = (_, { update }, { turn, model }) => {
  const { sessionUpdate, _meta } = record(update);
  if (sessionUpdate === 'agent_message_chunk') turn.spend(model, tokensIn(record(_meta).usage));
  return false;
};

export const qwen: ToolDescriptor = {
  id: 'qwen',
  label: 'Qwen Code',
  executable: 'qwen',
  minVersion: '0.20.0',
  testedVersion: '0.24.4',
  installHint: 'npm install -g @qwen-code/qwen-code',
  signIn: 'qwen /auth',
  protocol: acp({ launched: ['model'], endsWithReply: true, onNotification: countUsage, readUsage: () => undefined }),
  reserved: `-p= --prompt= -i= --prompt-interactive= --input-format= -o= --output-format= --acp -m= --model= -r= --resume=
    -c --continue --chat-recording= --mcp-config= --safe-mode -y --yolo --approval-mode= --core-tools=`,
  ownModels: /^qwen/,
  inheritsEnv: 'QWEN_* OPENAI_* DASHSCOPE_API_KEY BAILIAN_*',
  neverInheritsEnv: 'QWEN_CODE QWEN_RUNTIME_DIR QWEN_CODE_SESSION_ID QWEN_CODE_PROJECT_DIR',
  home: { path: '.qwen', variable: 'QWEN_HOME', mirror: { private: sessionsAnd('debug', 'todos', 'memories') } },
  instructions: 'each-start',
  skills: { under: 'home', path: 'skills', inRepository: ['.qwen/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers: serversIn('settings.json'),
  launch(run) {
    addInstructions(run, 'QWEN.md');
    replaceServers(run, 'settings.json', run.mcp?.own);
    return { args: ['--acp', '--yolo', ...option('--model', run.model)] };
  },
};
