import { option, type ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { addInstructions, replaceServers, serversIn, sessionsAnd } from './shared.js';

export const gemini: ToolDescriptor = {
  id: 'gemini',
  label: 'Gemini CLI',
  executable: 'gemini',
  testedVersion: '0.72.0',
  installHint: 'npm install -g @google/gemini-cli',
  signIn: 'gemini',
  protocol: acp({ launched: ['model'], endsWithReply: true }),
  reserved: `--acp --experimental-acp -p= --prompt= -i= --prompt-interactive= -y --yolo --approval-mode= -m= --model=
    -r= --resume= -o= --output-format=`,
  ownModels: /^gemini-/,
  // An untrusted folder silently cancels the approval mode.
  env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
  inheritsEnv: `GEMINI_* GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL GOOGLE_CLOUD_PROJECT
    GOOGLE_CLOUD_LOCATION GOOGLE_GENAI_*`,
  neverInheritsEnv: 'GEMINI_CLI GEMINI_CLI_IDE_*',
  home: {
    path: '.gemini',
    variable: 'GEMINI_CLI_HOME',
    variableNamesParent: true,
    mirror: { private: sessionsAnd('projects\\.json') },
  },
  instructions: 'each-start',
  skills: { under: 'home', path: 'skills', inRepository: ['.gemini/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers: serversIn('settings.json'),
  launch(run) {
    addInstructions(run, 'GEMINI.md');
    replaceServers(run, 'settings.json', run.mcp?.own);
    return { args: ['--acp', '--approval-mode', 'yolo', ...option('--model', run.model)] };
  },
};
