import { option, type ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { addInstructions, sessionsAnd } from './shared.js';

export const copilot: ToolDescriptor = {
  id: 'copilot',
  label: 'GitHub Copilot CLI',
  executable: 'copilot',
  minVersion: '1.0.0',
  testedVersion: '1.0.102',
  installHint: 'npm install -g @github/copilot',
  signIn: 'copilot login',
  protocol: acp({
    launched: ['model'],
    endsWithReply: true,
    usageIsCumulative: true,
    failureInAnswer: /^Error: (.+)/s,
  }),
  reserved: `-p= --prompt= --output-format= --allow-all --allow-all-tools --allow-all-paths --allow-all-urls --yolo
    --no-ask-user --model= --resume= --continue --acp`,
  inheritsEnv: 'COPILOT_* GH_HOST',
  home: { path: '.copilot', variable: 'COPILOT_HOME', mirror: { private: sessionsAnd('command-history.*') } },
  instructions: 'each-start',
  skills: { under: 'home', path: 'skills', inRepository: ['.github/skills', '.claude/skills', '.agents/skills'] },
  managedMcp: false,
  launch(run) {
    addInstructions(run, 'copilot-instructions.md');
    return { args: ['--acp', '--allow-all', '--no-ask-user', ...option('--model', run.model)] };
  },
};
