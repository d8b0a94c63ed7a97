import type { ToolDescriptor } from '../descriptor.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import { readUpdate } from '../drivers/acp/updates.js';
import type { Turn } from '../drivers/turn.js';
import { string } from '../loose-json.js';
import { besideTheWork } from './shared.js';

/** Each turn's latest `goal_complete` call, by which the tool says that its work is done. */
const goals = new WeakMap<Turn, { id: unknown; isMet?: boolean }>();

const quirks: AcpQuirks = {
  promptParams: (content) => ({ content }),
  onNotification(_, params, { turn }) {
    const { toolCallId: id, name, title, status } = readUpdate(params).update;
    if (string(name ?? title).startsWith('goal_complete')) goals.set(turn, { id });
    if (id && status && goals.get(turn)?.id === id) goals.set(turn, { id, isMet: status === 'completed' });
    return false;
  },
  judge({ error = '' }, { turn, run }) {
    // It can finish its work, and then fail to word a last reply.
    if (/failed to generate a response/i.test(error) && goals.get(turn)?.isMet) turn.complete();
    // Such an image stays in the history, and spoils every later request.
    if (/image dimensions exceed max allowed size/i.test(error))
      turn.fail(error, { reason: 'api_invalid_request', resumeRefused: run.sessionId !== null });
  },
};

export const kiro: ToolDescriptor = {
  ...besideTheWork('.kiro'),
  id: 'kiro',
  label: 'Kiro CLI',
  executable: 'kiro-cli',
  installHint: 'see https://kiro.dev/cli',
  signIn: 'kiro-cli login',
  protocol: acp(quirks),
  reserved: 'acp -a --trust-all-tools --trust-tools= --resume=',
  inheritsEnv: 'KIRO_* AWS_PROFILE AWS_REGION',
  hosts: '*.kiro.dev q.us-east-1.amazonaws.com q.eu-central-1.amazonaws.com',
  // Its third engine exits at `--trust-all-tools`, so what it asks for is allowed instead.
  launch: () => ({ args: ['acp'] }),
};
