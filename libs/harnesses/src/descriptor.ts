import type { AgentDialect, McpServers, Model, StallReason } from '@retinue/contracts';
import type { Socket } from 'node:net';
import type { Protocol } from './drivers/driver.js';
import type { Loose } from './loose-json.js';
import type { MachineFiles, ModelEndpoint, ToolHome } from './tool-home.js';

/** A coding tool, as data. Validation on the server, launching on the daemon and the docs' table all read it. */
export interface ToolDescriptor {
  id: string;
  label: string;
  executable: string;
  /** Tried when the executable is not on the PATH. */
  fallbackPaths?: string[];
  minVersion?: string;
  /** The real version that passes the conformance suite. Without one, only its protocol is tested. */
  testedVersion?: string;
  installHint: string;
  /** The command that signs it in. */
  signIn?: string;
  /** The tool refuses to work unattended as root. */
  refusesRoot?: true;
  protocol: Protocol;

  /**
   * Arguments that carry the protocol, the permission mode, the session or a setting with a field of its own,
   * separated by white space. A final `=` marks a flag that takes a value, and a final `*` matches any ending.
   */
  reserved: string;
  /** For a command with few flags, which exits at any other argument: those that an agent may add, as in `reserved`. */
  accepted?: string;
  /** Flags that set the tool's configuration by key, and the keys that they may not set. */
  reservedSettings?: { flags: string[]; keys: RegExp };
  /** `per-model` levels and tiers come from the runtime's model list. Without either, the tool has none. */
  thinkingLevels?: string[] | 'per-model';
  serviceTiers?: 'per-model';
  /** The tool chooses its model in its own configuration. */
  managesModel?: true;
  /** Model ids that are known to be this tool's, and are cleared when an agent moves to another. */
  ownModels?: RegExp;
  /** For a tool whose protocol cannot list them: the arguments that print its models, and how to read that. */
  modelList?: { args: string[]; read: (output: string) => Model[] };

  /** The kind of agent file that it reads itself, whose model and tool names therefore mean the same to it. */
  agentDialect?: AgentDialect;
  /** The arguments that leave it only the `allowed` of its built-in tools, and none of the `denied`. */
  restrictTools?: (allowed: string[] | undefined, denied: string[]) => string[];

  /** When it gives token counts: at the end of a turn by default. Only with `each-call` can a budget stop its run. */
  reportsUsage?: false | 'each-call';
  /** It gives no counts for the model call in which a turn is cancelled. */
  losesCancelledUsage?: true;
  /** It retries a rate limit for ten minutes or so and tells nobody, so the run fails only after that. */
  retriesSilently?: true;
  /** For a tool that is known to stall: a shorter limit on silence outside tool calls, and the run's failure reason. */
  stall?: { afterMs: number; reason: StallReason };
  /** Matches the command line of a shell that it keeps from turn to turn, and cannot lose without failing a command. */
  keptShell?: RegExp;

  /** Set for every process of the tool. No agent can override these, nor `reservedEnv` or the home's variable. */
  env?: Record<string, string>;
  /** The variables that `launch` sets or relies on. */
  reservedEnv?: string[];
  /** The tool's own provider settings, inherited from the daemon. Separated by white space; a final `*` matches any ending. */
  inheritsEnv: string;
  /** Exceptions: these mark the daemon as running inside the tool. */
  neverInheritsEnv?: string;

  /** Where it keeps API keys and their base URLs. The daemon holds those keys, and any other is visible to its runs. */
  endpoints?: (machine: MachineFiles) => ModelEndpoint[];
  /** Its vendor's model and sign-in hosts, separated by white space. A restricted run reaches them too. */
  hosts?: string;

  home: ToolHome;
  /**
   * How instructions get there. `each-start`: `launch` passes them. `new-session`: it does, but a resumed session
   * keeps its first ones. `prompt`: they head the prompt. With the last two, changing them starts a new session.
   */
  instructions: 'each-start' | 'new-session' | 'prompt';
  skills: SkillRoute;
  /** Files that the tool itself adds to a repository, and that git does not show. */
  leavesInRepository?: string[];
  /** Retinue can give it MCP servers for one run. */
  managedMcp: boolean;
  /** The transports that it takes, if it is known to lack one. */
  mcpTransports?: string[];
  /** Its stdio servers get only their own variables and basic ones such as PATH, and not the rest of its environment. */
  keepsEnvFromServers?: true;
  /** It starts a stdio server only when the model first uses it. */
  startsServersLate?: true;
  /** One server that does not start fails its run. */
  needsAllServers?: true;
  /** The servers in its own configuration, as written there. Without this they cannot be listed or switched off. */
  ownServers?: (machine: MachineFiles) => Loose;

  /** Asked for a session that it lacks, it starts one without a word. So only the one that it last had is resumed. */
  acceptsAnySession?: true;
  /** `launch` is given the installed version's `--help` for this subcommand, as an unknown flag is fatal. */
  readsHelp?: string[];
  launch: (run: Launching) => Launch | Promise<Launch>;
}

export interface SkillRoute {
  /** An agent's skills go in `path` under one of the directories in `Launching`. */
  under: 'scratch' | 'home' | 'work';
  path: string;
  /** Where it finds a repository's own skills, whose names an agent's must avoid. */
  inRepository?: string[];
  /** It looks for none, so the instructions list them. */
  undiscovered?: true;
  /** The flag by which `launch` hides some of the machine's skills. A mirrored home needs none. */
  hiddenBy?: string;
}

/** All that one process of the tool is to be given. A blank setting passes nothing, so the tool's default applies. */
export interface Launching {
  /** As the run is to see them, with stand-ins for the keys that the daemon holds. */
  machine: MachineFiles;
  /** The run is trusted, or the daemon has no isolation. */
  hasRealHome: boolean;
  /** Where the daemon finds what the tool saves at a path of the machine's. */
  savedAt: (path: string) => string;
  /** The text of a file that the tool has written, from this byte on. Empty if there is none, or a link leads to it. */
  readSaved: (path: string, offset?: number) => string;
  /** Connects to a port on the run's own loopback. */
  connect: (port: number) => Promise<Socket>;
  help: string;
  /** The working directory, which may be someone's repository. */
  work: string;
  /** The conversation's own directory for this tool, which lasts from run to run. */
  home: string;
  /** Read-only to the tool, and gone with its process. */
  scratch: string;
  /** Writes a private file that is removed when the process ends, and returns its path. An object is written in its extension's format. */
  write: (under: SkillRoute['under'], path: string, content: string | object) => string;

  instructions: string;
  /** The first turn's. Only a protocol that takes one turn a process may use it here. */
  prompt: string;
  sessionId: string | null;
  model: string;
  thinkingLevel: string;
  serviceTier: string;
  /** The agent's variables, and Retinue's own. */
  variables: Record<string, string>;
  /** The folder that holds the agent's skills, and their names there. Null if it has none. */
  skills: { directory: string; names: string[] } | null;
  hiddenSkills: string[];
  /**
   * Null leaves the tool's own configuration alone. Otherwise the tool is to have exactly these: the ones `given`
   * to the agent, with their placeholders filled in, and the machine's `own` that remain, as written there.
   */
  mcp: { given: McpServers; own: Loose } | null;
  /** The agent may also have the servers that the tool finds in the repository. */
  inheritsServers: boolean;
}

export interface Launch {
  /** The agent's custom arguments go between these two. No secret goes into either. */
  args: string[];
  lastArgs?: string[];
  env?: Record<string, string>;
}

/** How long a tool is made to wait for its MCP servers before its first turn. */
export const SERVER_START_MS = 30_000;

export const words = (text: string): string[] => text.split(/\s+/).filter(Boolean);

export const option = (flag: string, value: string | null | undefined): string[] => (value ? [flag, value] : []);

export const canHideSkills = ({ home, skills }: ToolDescriptor): boolean =>
  skills.hiddenBy !== undefined || (skills.under === 'home' && home.mirror !== undefined && !home.mirror.onlyForSkills);
