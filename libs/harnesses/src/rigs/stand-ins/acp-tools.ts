/** What is known of each tool that speaks ACP and cannot be run in a test. */

export interface AcpTool {
  /** Its command line must start with these. */
  args: string[];
  /** It exits at any of these. */
  refusedArgs?: string[];
  home: string;
  skills?: string;
  resumesBy: 'load' | 'resume';
  /** It opens any session that it is asked for, and objects only afterwards. */
  objectsLate?: true;
  /** What it says of a session that it lacks. */
  refusal: [code: number, message: string];
  /** Its model is an option, with values such as `["provider","model"]`, and there is no `session/set_model`. */
  provider?: string;
  thinking?: { id: string; levels: string[] };
  /** Until these options are set, it denies every call without a word. */
  needsOptions?: Record<string, string>;
  needsEnv?: Record<string, string>;
  /** A session is its process's until it is closed, or for a while after that process has died. */
  locksSessions?: true;
  /** Where it reads a prompt's blocks. */
  promptKey?: string;
  asksPermission?: true;
  needsAbsoluteCommands?: true;
  /** It stays when its input is closed. */
  lingers?: true;
  /** The last of its text comes after the prompt's reply. */
  trails?: true;
  /** Each of these dialects has been seen in some tool. Which tool has which is not known, so they are dealt out. */
  dialect?: (kind: string, fields: object) => [method: string, update: object];
  usage?: (input: number, output: number) => object;
}

const camel = (kind: string): string => kind.replaceAll(/_(\w)/g, (_, next: string) => next.toUpperCase());
const snake = (name: string): string => name.replaceAll(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

const usage: AcpTool['usage'] = (inputTokens, outputTokens) => ({
  usage: { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens },
});

const qoder: AcpTool = {
  args: ['--yolo', '--acp'],
  home: '.qoder',
  skills: '.qoder/skills',
  resumesBy: 'resume',
  refusal: [-32603, 'Session not found'],
  asksPermission: true,
  lingers: true,
  usage: (input_tokens, output_tokens) => ({ _meta: { usage: { input_tokens, output_tokens } } }),
};

/** By the name of the executable. */
export const ACP_TOOLS: Record<string, AcpTool> = {
  /** No tool in particular: the protocol and nothing more. */
  'plain-agent': {
    args: ['--stdio'],
    home: '.plain-agent',
    resumesBy: 'load',
    refusal: [-32002, 'Resource not found'],
    asksPermission: true,
    usage,
  },
  agy: {
    args: ['acp', '--dangerously-skip-permissions'],
    home: '.gemini/antigravity-cli',
    skills: '.agents/skills',
    resumesBy: 'resume',
    refusal: [-32603, 'Failed to read session'],
  },
  dim: {
    args: ['acp'],
    home: '.dim',
    resumesBy: 'load',
    refusal: [-32002, 'session not found'],
    thinking: { id: 'thought_level', levels: ['auto', 'high', 'max'] },
    needsOptions: { permission: 'full-access', mode: 'agent' },
    locksSessions: true,
    usage,
  },
  dsh: {
    args: ['--profile', 'acp'],
    home: '.dsh',
    skills: '.dsh/skills',
    resumesBy: 'resume',
    refusal: [-32602, 'session is not resumable'],
    provider: 'deepseek-official',
    thinking: { id: 'reasoning_effort', levels: ['', 'high', 'max'] },
    needsEnv: { DSH_PERMISSION_MODE: 'danger-full-access' },
    needsAbsoluteCommands: true,
  },
  'kiro-cli': {
    args: ['acp'],
    refusedArgs: ['--trust-all-tools'],
    asksPermission: true,
    home: '.kiro',
    skills: '.kiro/skills',
    resumesBy: 'load',
    objectsLate: true,
    refusal: [-32603, 'No session found with that id'],
    promptKey: 'content',
    dialect: (kind, fields) => ['session/notification', { type: camel(`_${kind}`), ...fields }],
    usage: (inputTokens, outputTokens) => ({ _meta: { inputTokens, outputTokens } }),
  },
  qodercli: qoder,
  qoderclicn: {
    ...qoder,
    home: '.qoder-cn',
    dialect: (kind, fields) => ['session/update', { [camel(kind)]: fields }],
  },
  traecli: {
    args: ['acp', 'serve', '--yolo'],
    home: '.traecli',
    skills: '.traecli/skills',
    resumesBy: 'load',
    refusal: [-32602, 'unknown session'],
    lingers: true,
    trails: true,
    dialect: (kind, fields) => [
      'session/update',
      Object.fromEntries(
        Object.entries({ sessionUpdate: kind, ...fields }).map(([name, value]) => [snake(name), value]),
      ),
    ],
    usage,
  },
};
