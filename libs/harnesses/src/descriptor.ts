import type { Protocol } from './drivers/index.js';

/** A coding tool, as data. Validation on the server and launching on the daemon both read it. */
export interface ToolDescriptor {
  id: string;
  label: string;
  executable: string;
  minVersion?: string;
  installHint: string;
  protocol: Protocol;
  /** The tool refuses to work unattended as root. */
  refusesRoot?: boolean;

  fixedArgs: string[];
  /** Passed only if the installed version's `--help` names the first item, as an unknown flag is fatal. */
  argsIfOffered?: string[][];
  flags: { model: string; thinkingLevel: string; resume: string; instructionsFile: string; mcpFile: string };
  /** Passed along with the MCP file. */
  mcpArgs?: string[];
  /** Reserved besides the flags above: aliases, and others that would change the protocol, permissions or session. */
  alsoReserved: string[];
  thinkingLevels: string[];

  /** Variables that the launcher sets. No agent can override them. */
  env: Record<string, string>;
  /** The tool's own provider settings, inherited from the daemon. A trailing `*` matches any ending. */
  inheritsEnv: string[];
  /** Exceptions: these mark the daemon as running inside the tool. */
  neverInheritsEnv?: string[];

  /** The variable that moves the tool's configuration. It counts as the launcher's. */
  configVariable: string;
  /** Where the tool keeps things, given the home and the value of `configVariable`. */
  paths: (home: string, configured: string | undefined) => { sessions: string; mcpConfig: string };
}
