import { setInterval as every } from 'node:timers/promises';
import { option, type ToolDescriptor } from '../descriptor.js';
import { GrowingLogs } from '../drivers/growing-logs.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import { count, record, string, type Loose } from '../loose-json.js';
import { tokensIn } from '../token-counts.js';
import type { MachineFiles, ModelEndpoint } from '../tool-home.js';
import { entriesAt, fieldOf } from './endpoints.js';
import { addInstructions, serversIn, sessionsAnd } from './shared.js';

const POLL_MS = 1_000;
const INSTRUCTIONS = 'QWEN.md';

/** The names in `fileName` replace its usual ones. */
function readingInstructions(context: Loose): Loose {
  const names = [context.fileName].flat().filter(Boolean);
  return names.length > 0 ? { ...context, fileName: [...new Set([...names, INSTRUCTIONS])] } : context;
}

/** Each model request's usage comes on an empty piece of text. */
const countUsage: AcpQuirks['onNotification'] = (_, { update }, { turn, model }) => {
  const { sessionUpdate, _meta } = record(update);
  if (sessionUpdate === 'agent_message_chunk') turn.spend(model, tokensIn(record(_meta).usage));
  return false;
};

/** It retries for minutes without a word, but notes each refusal in its record of the session. */
const followRefusals: AcpQuirks['follow'] = async ({ run }, currentTurn, signal) => {
  const chats = await GrowingLogs.fromNow(run, `${run.home}/projects`, /\/chats\/[^/]+\.jsonl$/);
  const poll = async (): Promise<void> => {
    for await (const _ of every(POLL_MS, null, { signal, ref: false })) {
      const turn = currentTurn();
      if (!turn) continue;
      // Only the last outcome counts: a refusal that a reply has followed is over.
      let last;
      for (const { systemPayload } of await chats.added(/"qwen-code\.api_(error|response)"/))
        last = record(record(systemPayload).uiEvent);
      if (last?.error_message) turn.retrying(string(last.error_message), count(last.status_code));
    }
  };
  poll().catch(({ message }: Error) => currentTurn()?.notice(`Its retries can no longer be shown: ${message}`));
};

function endpoints(machine: MachineFiles): ModelEndpoint[] {
  const inSettings = (...path: string[]) => fieldOf('settings.json', ...path);
  const ofModels = entriesAt(machine, inSettings('modelProviders')).flatMap(({ name: protocol, field: list }) =>
    entriesAt(machine, list()).map(({ entry, field }) => ({
      keys: [string(entry.envKey) || `${protocol.toUpperCase()}_API_KEY`],
      url: [field('baseUrl')],
    })),
  );
  return [
    ...ofModels,
    {
      keys: ['OPENAI_API_KEY', inSettings('security', 'auth', 'apiKey')],
      url: ['OPENAI_BASE_URL', inSettings('security', 'auth', 'baseUrl')],
    },
  ];
}

export const qwen: ToolDescriptor = {
  id: 'qwen',
  label: 'Qwen Code',
  executable: 'qwen',
  minVersion: '0.20.0',
  testedVersion: '0.24.4',
  installHint: 'npm install -g @qwen-code/qwen-code',
  signIn: 'qwen /auth',
  reportsUsage: 'each-call',
  protocol: acp({
    launched: ['model'],
    // A value ends with its kind of provider, and one from the environment starts with that too.
    modelId: (value) => value.replaceAll(/^\$runtime\|[^|]*\||\([\w-]+\)$/g, ''),
    endsWithReply: true,
    inputComesLate: true,
    onNotification: countUsage,
    follow: followRefusals,
  }),
  reserved: `-p= --prompt= -i= --prompt-interactive= --input-format= -o= --output-format= --acp -m= --model= -r= --resume=
    -c --continue --chat-recording= --mcp-config= --safe-mode -y --yolo --approval-mode= --core-tools=`,
  thinkingLevels: 'per-model',
  ownModels: /^qwen/,
  // Otherwise the first request goes out before its MCP servers have connected.
  env: { QWEN_CODE_LEGACY_MCP_BLOCKING: '1' },
  inheritsEnv: 'QWEN_* OPENAI_* DASHSCOPE_API_KEY BAILIAN_*',
  neverInheritsEnv: 'QWEN_CODE QWEN_RUNTIME_DIR QWEN_CODE_SESSION_ID QWEN_CODE_PROJECT_DIR',
  endpoints,
  hosts: 'chat.qwen.ai portal.qwen.ai dashscope.aliyuncs.com dashscope-intl.aliyuncs.com',
  home: {
    path: '.qwen',
    variable: 'QWEN_HOME',
    shows: 'settings.json .env installation_id agents extensions',
    envFiles: [fieldOf('.env'), fieldOf('settings.json', 'env')],
    signIns: [
      {
        label: 'Qwen sign-in',
        file: 'oauth_creds.json',
        tokens: 'access_token refresh_token id_token',
        times: 'expiry_date',
        expiry: 'expiry_date',
      },
    ],
    mirror: {
      private: sessionsAnd(
        'debug|todos|memories|file-history|plans|tasks|teams|arena|artifacts|insights|worktrees|usage.*',
      ),
    },
  },
  instructions: 'each-start',
  skills: { under: 'home', path: 'skills', inRepository: ['.qwen/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers: serversIn('settings.json'),
  launch(run) {
    addInstructions(run, INSTRUCTIONS);
    const settings = run.machine.config('settings.json');
    run.write('home', 'settings.json', {
      ...settings,
      context: readingInstructions(record(settings.context)),
      // It would otherwise call the model again after a turn has ended, where no usage is counted.
      memory: { ...record(settings.memory), enableManagedAutoMemory: false, enableManagedAutoDream: false },
      ...(run.mcp && { mcpServers: run.mcp.own }),
    });
    // These wait for a person, or start turns that would belong to no run.
    const excluded = '--exclude-tools=ask_user_question,enter_plan_mode,cron_create,loop_wakeup,monitor';
    return { args: ['--acp', '--yolo', excluded, ...option('--model', run.model)] };
  },
};
