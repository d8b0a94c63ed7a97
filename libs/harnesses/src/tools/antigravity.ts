import { option, type ToolDescriptor } from '../descriptor.js';
import { antigravityLog, antigravityPrint } from '../drivers/antigravity-print.js';
import { promptArgument } from '../drivers/one-turn.js';
import { modelOf } from '../loose-json.js';
import { GOOGLE_HOSTS } from './endpoints.js';
import { besideTheWork } from './shared.js';

export const antigravity: ToolDescriptor = {
  ...besideTheWork('.gemini/antigravity-cli', '.agents/skills'),
  id: 'antigravity',
  label: 'Antigravity',
  executable: 'agy',
  installHint: 'see https://antigravity.google',
  signIn: 'agy',
  protocol: { ...antigravityPrint, hidesCalls: true },
  reportsUsage: false,
  reserved: `-p= --print= --prompt= -i --prompt-interactive -c --continue --conversation= --model= --print-timeout=
    --dangerously-skip-permissions --log-file= --settings=`,
  modelList: {
    args: ['models'],
    read: (output) =>
      (output.match(/^.*\S/gm) ?? []).map((line) => modelOf(...(line.split('\t') as [string, string?]))),
  },
  inheritsEnv: 'GEMINI_API_KEY GOOGLE_CLOUD_PROJECT',
  hosts: GOOGLE_HOSTS,
  managedMcp: false,
  acceptsAnySession: true,
  launch(run) {
    run.write('home', 'run.log', '');
    return {
      args: [
        '-p',
        promptArgument(run),
        '--dangerously-skip-permissions',
        // Its own limit is five minutes, and cannot be switched off.
        '--print-timeout',
        '24h0m0s',
        '--log-file',
        antigravityLog(run),
        '--add-dir',
        run.work,
        ...option('--model', run.model),
        ...option('--conversation', run.sessionId),
      ],
    };
  },
};
