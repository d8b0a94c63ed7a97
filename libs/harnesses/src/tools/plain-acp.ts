/** The tools that need little more than a command line to speak the Agent Client Protocol. */
import type { ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { PROVIDER_HOSTS } from './endpoints.js';
import { besideTheWork, PROVIDER_KEYS } from './shared.js';

const UNDISCOVERED_SKILLS = { under: 'scratch', path: 'skills', undiscovered: true } as const;

/** Any agent that speaks the protocol. It has no command of its own: a custom profile supplies one. */
export const anyAcpAgent: ToolDescriptor = {
  ...besideTheWork('.agents'),
  id: 'acp',
  label: 'ACP agent',
  executable: '',
  installHint: '',
  protocol: acp(),
  reserved: '',
  thinkingLevels: 'per-model',
  inheritsEnv: PROVIDER_KEYS,
  hosts: PROVIDER_HOSTS,
  skills: UNDISCOVERED_SKILLS,
  launch: () => ({ args: [] }),
};

export const dim: ToolDescriptor = {
  ...besideTheWork('.dim'),
  id: 'dim',
  label: 'Dim',
  executable: 'dim',
  minVersion: '0.3.10',
  installHint: "see its maker's instructions",
  // A session starts read-only, and then denies writes without a word.
  protocol: acp({ options: { permission: 'full-access', mode: 'agent' }, sessionIsHeld: /held by another process/i }),
  reserved: 'acp --auth-setup --remote -h --help',
  thinkingLevels: ['auto', 'high', 'max'],
  inheritsEnv: 'DIM_*',
  skills: UNDISCOVERED_SKILLS,
  launch: () => ({ args: ['acp'] }),
};

export const qoder: ToolDescriptor = {
  ...besideTheWork('.qoder'),
  id: 'qoder',
  label: 'Qoder CLI',
  executable: 'qodercli',
  installHint: 'npm install -g @qoder-ai/qodercli',
  signIn: 'qodercli login',
  protocol: acp(),
  reserved: 'acp --acp --yolo -r= --resume= -c --continue',
  inheritsEnv: 'QODER_*',
  hosts: '*.qoder.sh *.qoder.com',
  launch: () => ({ args: ['--yolo', '--acp'] }),
};

export const qoderCn: ToolDescriptor = {
  ...qoder,
  id: 'qoderclicn',
  label: 'Qoder CN CLI',
  executable: 'qoderclicn',
  installHint: "see its maker's instructions",
  signIn: 'qoderclicn login',
  inheritsEnv: 'QODER_* QODERCN_*',
  hosts: '*.qoder.com.cn',
  home: { ...qoder.home, path: '.qoder-cn' },
};

export const trae: ToolDescriptor = {
  ...besideTheWork('.traecli'),
  id: 'traecli',
  label: 'Trae CLI',
  executable: 'traecli',
  installHint: "see its maker's instructions",
  protocol: acp(),
  reserved: 'acp serve -y --yolo -p --print --output-format= --permission-mode= --resume=',
  inheritsEnv: 'TRAE_* TRAECLI_*',
  launch: () => ({ args: ['acp', 'serve', '--yolo'] }),
};
