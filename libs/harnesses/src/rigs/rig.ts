import type { ToolDescriptor } from '../descriptor.js';

/** What the scripted model asks a tool to do. */
export interface ToolCall {
  call: string;
  input: object;
  namespace?: string;
}

export interface StdioServer {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export interface Setup {
  /** For the daemon's environment. */
  env?: Record<string, string>;
  /** By their paths in the user's home. An object is written as JSON. */
  files?: Record<string, string | object>;
}

export interface NpmSource {
  npm: string;
  /** More packages, with their versions; those whose commands it runs; and those that compile on install. */
  beside?: Record<string, string>;
  alsoRuns?: string[];
  builds?: string[];
  needsNode24?: true;
}

export interface PyPiSource {
  pypi: string;
  /** What the release has after the version that the tool reports, such as `.post1`. */
  suffix?: string;
}

/** All that the conformance suite needs to know of one tool, in order to run it against the scripted model. */
export interface Rig {
  tool: ToolDescriptor;
  /** Where the tool comes from. A real one's version is the descriptor's `testedVersion`. */
  source: NpmSource | PyPiSource | { standIn: true };
  /** For a protocol family with no command of its own: the command line that a custom profile gives it. */
  profile?: [command: string, ...args: string[]];
  /** Points it at the model, with telemetry and updates off, and gives it these as the machine's own MCP servers. */
  configure: (modelUrl: string, servers?: Record<string, StdioServer>) => Setup;
  /** Those of its variables that the descriptor does not inherit, comma-separated. */
  passEnv?: string;
  /** What the agent's model is set to. */
  model?: string;
  /** Some of the models that it then lists. */
  lists?: string[];
  shell: (command: string) => ToolCall;
  /** The calls that it takes to use an MCP server's tool, which has no parameters. */
  useMcp?: (server: string, tool: string) => ToolCall[];
}

/** What every stand-in gives as its version. It is above each tool's lowest. */
export const STAND_IN_VERSION = '99.0.0';

export const MODEL_KEY = 'scripted-model-key';
