import type { ToolDescriptor } from '../descriptor.js';
import { GrowingLogs } from '../drivers/growing-logs.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import { count, record, string } from '../loose-json.js';
import { piTokens } from '../token-counts.js';
import { fieldOf, providersAt } from './endpoints.js';
import { besideTheWork } from './shared.js';

/** Usage is only in its record of the session, whose folder ends with the id. Compaction repeats old messages there. */
const followMessages: AcpQuirks['follow'] = async ({ run, sessionId }) => {
  const name = new RegExp(`_${Buffer.from(sessionId).toString('base64url')}/messages\\.jsonl$`);
  const records = await GrowingLogs.fromNow(run, run.savedAt(`${run.machine.home}/v2/sessions`), name);
  let since = Date.now();
  return async (turn) => {
    for (const { message } of await records.added(/"usage":/)) {
      const { provider, model, usage, timestamp } = record(message);
      if (count(timestamp) >= since) turn.spend(`${string(provider)}/${string(model)}`, piTokens(usage));
    }
    since = Date.now();
  };
};

/** Its tool for questions cannot be switched off for one run, and ends the turn with no answer. */
const noteQuestion: AcpQuirks['onNotification'] = (_, { update }, { turn }) => {
  const { sessionUpdate, name } = record(update);
  if (sessionUpdate === 'tool_call' && name === 'ask_user')
    turn.notice('The agent stops here with a question. Answer it in the next message.');
  return false;
};

/** It knows who holds a turn by process id. Isolation gives each run the same, so a killed turn can stay held for good. */
const leaveHeldSession: AcpQuirks['judge'] = ({ error }, { turn }) => {
  if (error?.includes('already has an active Turn')) turn.fail(error, { resumeRefused: true });
};

export const mcode: ToolDescriptor = {
  ...besideTheWork('.minimax'),
  id: 'mcode',
  label: 'MiniMax Code',
  executable: 'mcode',
  minVersion: '0.1.2',
  testedVersion: '0.5.5',
  installHint: 'npm install -g @minimax-ai/code',
  signIn: 'mcode login',
  protocol: acp({
    endsWithReply: true,
    inputComesLate: true,
    onNotification: noteQuestion,
    judge: leaveHeldSession,
    follow: followMessages,
  }),
  reserved: 'acp login --region= -h --help',
  accepted: '',
  managesModel: true,
  inheritsEnv: 'MINIMAX_* MCODE_* MAVIS_REGION',
  endpoints: (machine) =>
    providersAt(machine, fieldOf('config.yaml', 'custom_provider'), ['options.apiKey'], 'options.baseURL'),
  hosts: '*.minimax.io *.minimaxi.com *.minimax.cn',
  // Its sign-in is filed under the path of its home, so it would be signed out in any other.
  home: {
    path: '.minimax',
    variable: 'MINIMAX_DATA_DIR',
    shows: 'config.yaml mcp.json plugins',
    signIns: [
      {
        label: 'MiniMax sign-in',
        file: 'auth/*/*/*/auth.json',
        entries: 'records.*',
        tokens: 'accessToken refreshToken',
        times: 'expiresAtMs generation',
        expiry: 'expiresAtMs',
        account: 'subject accountId loginEpoch',
      },
      // This one must count the same refreshes as the other.
      { label: 'MiniMax sign-in', file: 'auth/*/*/*/auth-state.json', tokens: '', times: 'expiresAtMs generation' },
    ],
  },
  // No permission mode is set, as that would be saved as the user's own. What it asks for is allowed instead.
  launch: () => ({ args: ['acp'] }),
};
