import type { ToolDescriptor } from '../descriptor.js';
import { CLAUDE_STYLE_RESERVED } from './claude.js';

const opencode = {
  protocol: 'opencode',
  reserved:
    'run acp --format= --dir= -m= --model= --variant= --auto --dangerously-skip-permissions -s= --session= -c --continue --fork',
  thinkingLevels: 'per-model',
} as const;

const pi = {
  protocol: 'pi',
  reserved: '-p --print --mode= --model= --thinking= --session= --no-session -r --resume -c --continue @*',
  managedMcp: false,
} as const;

/** The tools that speak a protocol of their own, or share one with a single sibling. */
export const OTHER_TOOLS: ToolDescriptor[] = [
  {
    id: 'antigravity',
    label: 'Antigravity',
    executable: 'agy',
    protocol: 'own',
    reserved: `-p= --print= --prompt= -i --prompt-interactive -c --continue --conversation= --model= --print-timeout=
      --dangerously-skip-permissions --log-file= --settings=`,
    managedMcp: false,
    skillsPath: '.agents/skills',
  },
  {
    id: 'codebuddy',
    label: 'CodeBuddy',
    executable: 'codebuddy',
    protocol: 'claude-stream-json',
    reserved: CLAUDE_STYLE_RESERVED,
    thinkingLevels: ['minimal', 'low', 'medium', 'high', 'xhigh', 'max'],
    managedMcp: true,
    skillsPath: '.codebuddy/skills',
  },
  {
    id: 'codex',
    label: 'Codex',
    executable: 'codex',
    minVersion: '0.100.0',
    protocol: 'codex-app-server',
    reserved: 'app-server resume --listen=',
    reservedSettings: {
      flags: ['-c', '--config'],
      keys: /^(profiles\.[^.]+\.)?(shell_environment_policy|mcp_servers|approval_policy|sandbox_mode)\b/,
    },
    reservedEnv: ['CODEX_HOME'],
    thinkingLevels: 'per-model',
    serviceTiers: 'per-model',
    ownModels: /^(gpt-|o\d|codex-)/,
    managedMcp: true,
    skillsPath: 'skills',
  },
  {
    id: 'copilot',
    label: 'GitHub Copilot CLI',
    executable: 'copilot',
    minVersion: '1.0.0',
    protocol: 'own',
    reserved: `-p= --prompt= --output-format= --allow-all --allow-all-tools --allow-all-paths --allow-all-urls --yolo
      --no-ask-user --model= --resume= --continue --acp`,
    managedMcp: false,
    skillsPath: '.github/skills',
  },
  {
    id: 'cursor',
    label: 'Cursor Agent',
    executable: 'cursor-agent',
    protocol: 'own',
    reserved: '-p --print --output-format= --yolo --model= --resume= --continue',
    reservedEnv: ['CURSOR_DATA_DIR'],
    managedMcp: true,
    skillsPath: '.cursor/skills',
  },
  {
    ...opencode,
    id: 'deveco',
    label: 'DevEco Code',
    executable: 'deveco',
    thinkingLevels: undefined,
    managedMcp: false,
    skillsPath: '.deveco/skills',
  },
  { ...pi, id: 'omp', label: 'Oh-My-Pi', executable: 'omp', skillsPath: '.omp/skills' },
  {
    id: 'openclaw',
    label: 'OpenClaw',
    executable: 'openclaw',
    minVersion: '2026.5.5',
    protocol: 'own',
    reserved: '--local --json --session-id= --message= --model= --system-prompt=',
    reservedEnv: ['OPENCLAW_CONFIG_PATH', 'OPENCLAW_INCLUDE_ROOTS'],
    managedMcp: true,
    skillsPath: 'skills',
  },
  {
    ...opencode,
    id: 'opencode',
    label: 'OpenCode',
    executable: 'opencode',
    reservedEnv: ['OPENCODE_CONFIG_CONTENT'],
    managedMcp: true,
    skillsPath: '.opencode/skills',
  },
  {
    ...pi,
    id: 'pi',
    label: 'Pi',
    executable: 'pi',
    thinkingLevels: ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'],
    skillsPath: '.pi/skills',
  },
  {
    id: 'qwen',
    label: 'Qwen Code',
    executable: 'qwen',
    minVersion: '0.20.0',
    protocol: 'claude-stream-json',
    reserved: `-p= --prompt= -i= --prompt-interactive= --input-format= -o= --output-format= --acp -m= --model= -r= --resume=
      -c --continue --chat-recording= --mcp-config= --safe-mode -y --yolo --approval-mode= --core-tools=`,
    ownModels: /^qwen/,
    managedMcp: true,
    skillsPath: '.qwen/skills',
  },
];
