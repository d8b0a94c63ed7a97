import type { ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { addInstructions, sessionsAnd } from './shared.js';

export const mcode: ToolDescriptor = {
  id: 'mcode',
  label: 'MiniMax Code',
  executable: 'mcode',
  minVersion: '0.1.2',
  testedVersion: '0.5.5',
  installHint: 'npm install -g @minimax-ai/code',
  signIn: 'mcode login',
  protocol: acp({ endsWithReply: true }),
  reserved: 'acp login --region= -h --help',
  managesModel: true,
  inheritsEnv: 'MINIMAX_* MCODE_*',
  home: { path: '.minimax', variable: 'MINIMAX_DATA_DIR', mirror: { private: sessionsAnd('v2', 'memory') } },
  instructions: 'each-start',
  skills: { under: 'home', path: 'skills', inRepository: ['.minimax/skills', '.agents/skills'] },
  managedMcp: true,
  launch(run) {
    addInstructions(run, 'AGENTS.md');
    return { args: ['acp'] };
  },
};
