import { option, type ToolDescriptor } from '../descriptor.js';
import { promptArgument } from '../drivers/one-turn.js';
import { opencodeRun } from '../drivers/opencode-run.js';
import { modelOf } from '../loose-json.js';
import { PROVIDER_HOSTS } from './endpoints.js';
import { opencode } from './opencode.js';
import { besideTheWork, PROVIDER_KEYS, providerSignIns, USUAL_ENTRIES } from './shared.js';

/** A fork of OpenCode. Only its one-turn mode is known to work. */
export const deveco: ToolDescriptor = {
  ...besideTheWork('.config/deveco', '.deveco/skills'),
  id: 'deveco',
  label: 'DevEco Code',
  executable: 'deveco',
  installHint: 'npm install -g @deveco/deveco-code, on macOS: it has no build for Linux',
  reportsUsage: 'each-call',
  losesCancelledUsage: true,
  protocol: opencodeRun,
  reserved: opencode.reserved,
  modelList: { args: ['models'], read: (output) => (output.match(/^[\w.-]+\/\S+$/gm) ?? []).map((id) => modelOf(id)) },
  inheritsEnv: `DEVECO_* ${PROVIDER_KEYS}`,
  hosts: PROVIDER_HOSTS,
  home: { path: '.config/deveco', shows: USUAL_ENTRIES, signIns: [providerSignIns('$XDG_DATA_HOME/deveco/auth.json')] },
  managedMcp: false,
  launch: (run) => ({
    args: [
      'run',
      '--format',
      'json',
      '--dangerously-skip-permissions',
      '--dir',
      run.work,
      ...option('--model', run.model),
      ...option('--session', run.sessionId),
    ],
    lastArgs: [promptArgument(run)],
  }),
};
