/** What several descriptors have in common. */
import type { Launching, ToolDescriptor } from '../descriptor.js';
import { record, string, type Loose } from '../loose-json.js';
import type { SignIn } from '../tool-home.js';

/** For the tools that can use any provider. */
export const PROVIDER_KEYS = `ANTHROPIC_API_KEY ANTHROPIC_BASE_URL OPENAI_* GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY
  OPENROUTER_API_KEY DEEPSEEK_API_KEY XAI_API_KEY GROQ_API_KEY MISTRAL_API_KEY MOONSHOT_API_KEY DASHSCOPE_API_KEY
  AZURE_OPENAI_* AWS_PROFILE AWS_REGION AWS_BEARER_TOKEN_BEDROCK`;

/** The entries of a tool's home that hold what was said in its sessions, with any more that this tool has. */
export const sessionsAnd = (...more: string[]): RegExp =>
  new RegExp(`^(${['sessions?([._-].*)?', 'history.*', 'logs?', '\\.?tmp', 'projects', ...more].join('|')})$`);

/** The usual names of settings and sign-ins, for a home whose layout is not known. */
export const USUAL_ENTRIES =
  '*.json *.jsonc *.yaml *.yml *.toml .env .auth auth .credentials* credentials* agents plugins';

/** The file in which Pi, OpenCode and their forks keep a sign-in for each provider. */
export const providerSignIns = (file: string): SignIn => ({
  label: 'sign-ins to model providers',
  file,
  entries: '*',
  tokens: 'access refresh',
  times: 'expires',
  expiry: 'expires',
  account: 'type accountId',
});

/** Leaves these keys out of a settings file. */
export const without =
  (...keys: string[]) =>
  (config: Loose): Loose =>
    Object.fromEntries(Object.entries(config).filter(([key]) => !keys.includes(key)));

/** The paths in a setting that is one path or a list. */
export const pathsIn = (setting: unknown): string[] => [setting].flat().map(string).filter(Boolean);

/** For a tool that is known only from its protocol. Its skills go beside the work. */
export const besideTheWork = (home: string, skillsPath = `${home}/skills`) =>
  ({
    home: { path: home, shows: USUAL_ENTRIES },
    instructions: 'prompt',
    skills: { under: 'work', path: skillsPath },
    managedMcp: true,
  }) satisfies Partial<ToolDescriptor>;

/** Reads the machine's own servers from under one key of a file in the tool's home. */
export const serversIn =
  (file: string, key = 'mcpServers'): ToolDescriptor['ownServers'] =>
  (machine) =>
    record(machine.config(file)[key]);

/** Where MCP is managed, gives the mirrored home a copy of that file with only these servers. */
export function replaceServers(run: Launching, file: string, servers: Loose | undefined, key = 'mcpServers'): void {
  if (servers) run.write('home', file, { ...run.machine.config(file), [key]: servers });
}

/** Gives the mirrored home an instruction file: the machine's own, and then the agent's. */
export function addInstructions(run: Launching, file: string): void {
  if (run.instructions) run.write('home', file, `${run.machine.text(file)}\n\n${run.instructions}`.trimStart());
}

export const mapValues = <In, Out>(map: Record<string, In>, change: (value: In) => Out): Record<string, Out> =>
  Object.fromEntries(Object.entries(map).map(([name, value]) => [name, change(value)]));
