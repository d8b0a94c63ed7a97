import type { ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { modelOf } from '../loose-json.js';
import { GOOGLE_HOSTS } from './endpoints.js';
import { besideTheWork } from './shared.js';

export const antigravity: ToolDescriptor = {
  ...besideTheWork('.gemini/antigravity-cli', '.agents/skills'),
  id: 'antigravity',
  label: 'Antigravity',
  executable: 'agy',
  // The first to have `agy acp`.
  minVersion: '1.5.0',
  installHint: 'see https://antigravity.google',
  signIn: 'agy',
  protocol: acp({ setsModelByCall: true }),
  reportsUsage: false,
  reserved: `acp --login -p= --print= --prompt= -i --prompt-interactive -c --continue --conversation= --model=
    --print-timeout= --dangerously-skip-permissions --gemini-dir= --settings=`,
  // Each id in this list names a model together with a thinking level.
  modelList: {
    args: ['models'],
    read: (output) =>
      (output.match(/^.*\S/gm) ?? []).map((line) => modelOf(...(line.split('\t') as [string, string?]))),
  },
  inheritsEnv: 'GEMINI_API_KEY GOOGLE_CLOUD_PROJECT',
  hosts: GOOGLE_HOSTS,
  launch: () => ({ args: ['acp', '--dangerously-skip-permissions'] }),
};
