import type { ToolDescriptor } from '../descriptor.js';

const acp = { protocol: 'acp', managedMcp: true } as const;
const qoder = { ...acp, reserved: 'acp --acp --yolo -r= --resume= -c --continue', skillsPath: '.qoder/skills' };

/** The tools that speak the Agent Client Protocol. */
export const ACP_TOOLS: ToolDescriptor[] = [
  {
    ...acp,
    id: 'dim',
    label: 'Dim',
    executable: 'dim',
    minVersion: '0.3.10',
    reserved: 'acp --auth-setup --remote -h --help',
    thinkingLevels: ['auto', 'high', 'max'],
    // It discovers none, so its instructions have to name the folder.
    skillsPath: '.agent_context/skills',
  },
  {
    ...acp,
    id: 'dsh',
    label: 'DeepSeek Harness',
    executable: 'dsh',
    reserved: '--profile=',
    thinkingLevels: 'per-model',
    ownModels: /^deepseek-official\//,
    skillsPath: '.dsh/skills',
  },
  {
    ...acp,
    id: 'gemini',
    label: 'Gemini CLI',
    executable: 'gemini',
    reserved: `--acp --experimental-acp -p= --prompt= -i= --prompt-interactive= -y --yolo --approval-mode= -m= --model=
      -r= --resume= -o= --output-format=`,
    ownModels: /^gemini-/,
    skillsPath: '.gemini/skills',
  },
  {
    ...acp,
    id: 'grok',
    label: 'Grok',
    executable: 'grok',
    minVersion: '0.2.89',
    reserved: `agent stdio headless serve leader --always-approve --yolo --no-auto-update --no-alt-screen -p --print
      --single= --output-format= --permission-mode= -m= --model= --reasoning-effort= --effort= -r= --resume= -c --continue
      -s= --session-id= --fork-session --system-prompt-override= --cwd= -w= --worktree= --ref=`,
    thinkingLevels: ['low', 'medium', 'high'],
    ownModels: /^grok-/,
    skillsPath: '.grok/skills',
  },
  {
    ...acp,
    id: 'hermes',
    label: 'Hermes',
    executable: 'hermes',
    reserved: 'acp --resume= --continue',
    thinkingLevels: 'per-model',
    skillsPath: 'skills',
  },
  {
    ...acp,
    id: 'kimi',
    label: 'Kimi CLI',
    executable: 'kimi',
    reserved: 'acp --session= --resume= --continue',
    thinkingLevels: 'per-model',
    ownModels: /^kimi-/,
    skillsPath: '.kimi-code/skills',
  },
  {
    ...acp,
    id: 'kiro',
    label: 'Kiro CLI',
    executable: 'kiro-cli',
    reserved: 'acp -a --trust-all-tools --trust-tools= --resume=',
    skillsPath: '.kiro/skills',
  },
  {
    ...acp,
    id: 'mcode',
    label: 'MiniMax Code',
    executable: 'mcode',
    minVersion: '0.1.2',
    reserved: 'acp login --region= -h --help',
    managesModel: true,
    skillsPath: '.minimax/skills',
  },
  { ...qoder, id: 'qoder', label: 'Qoder CLI', executable: 'qodercli' },
  { ...qoder, id: 'qoderclicn', label: 'Qoder CN CLI', executable: 'qoderclicn' },
  {
    ...acp,
    id: 'qwenpaw',
    label: 'QwenPaw',
    executable: 'qwenpaw',
    minVersion: '2.0.1',
    reserved: 'acp --workspace=',
    managesModel: true,
    skillsPath: 'skills',
  },
  {
    ...acp,
    id: 'reasonix',
    label: 'Reasonix',
    executable: 'reasonix',
    reserved: 'acp --model= --profile= --planner= --sandbox-network= --sandbox-bash= --workspace-only',
    reservedEnv: ['REASONIX_STATE_HOME'],
    thinkingLevels: 'per-model',
    skillsPath: '.reasonix/skills',
  },
  {
    ...acp,
    id: 'traecli',
    label: 'Trae CLI',
    executable: 'traecli',
    reserved: 'acp serve -y --yolo -p --print --output-format= --permission-mode= --resume=',
    skillsPath: '.traecli/skills',
  },
];
