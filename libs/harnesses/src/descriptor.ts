import type { DrivenProtocol } from './drivers/index.js';

export type Protocol = DrivenProtocol | 'acp' | 'codex-app-server' | 'opencode' | 'pi' | 'own';

/** A coding tool, as data. Validation on the server and launching on the daemon both read it. */
export interface ToolDescriptor {
  id: string;
  label: string;
  executable: string;
  minVersion?: string;
  protocol: Protocol;
  /**
   * Arguments that carry the protocol, the permission mode, the session or a setting with a field of its own,
   * separated by white space. A final `=` marks a flag that takes a value, and a final `*` matches any ending.
   */
  reserved: string;
  /** Flags that set the tool's configuration by key, and the keys that they may not set. */
  reservedSettings?: { flags: string[]; keys: RegExp };
  /** Variables that the launcher sets or relies on. No agent can override them. */
  reservedEnv?: string[];
  /** `per-model` levels and tiers come from the runtime's model list. Without either, the tool has none. */
  thinkingLevels?: string[] | 'per-model';
  serviceTiers?: 'per-model';
  /** The tool chooses its model in its own configuration. */
  managesModel?: true;
  /** Model ids that are known to be this tool's, and are cleared when an agent moves to another. */
  ownModels?: RegExp;
  /** Retinue can give it MCP servers for one run. */
  managedMcp: boolean;
  /** Where it looks for skills, relative to the directory that it is given. */
  skillsPath: string;
  /** How the daemon runs it. A tool without this is known to validation, and is not offered as a runtime. */
  launcher?: Launcher;
}

export interface Launcher {
  protocol: DrivenProtocol;
  installHint: string;
  /** The tool refuses to work unattended as root. */
  refusesRoot?: boolean;

  fixedArgs: string[];
  /** Passed only if the installed version's `--help` names the first item, as an unknown flag is fatal. */
  argsIfOffered?: string[][];
  flags: Record<'model' | 'thinkingLevel' | 'resume' | 'instructionsFile' | 'mcpFile' | 'skillsDirectory', string>;
  /** Passed along with the MCP file. */
  mcpArgs?: string[];
  /** Keeps some of the machine's own skills from a run, by a settings file. */
  hideSkills?: { flag: string; settings: (names: string[]) => object };

  env: Record<string, string>;
  /** The tool's own provider settings, inherited from the daemon. A trailing `*` matches any ending. */
  inheritsEnv: string[];
  /** Exceptions: these mark the daemon as running inside the tool. */
  neverInheritsEnv?: string[];
  /** Where the tool keeps things on a machine, given its environment. */
  paths: (env: Record<string, string>) => { sessionStores: string[]; mcpConfig: string; skills: string };
}

export type LaunchableTool = ToolDescriptor & { launcher: Launcher };
