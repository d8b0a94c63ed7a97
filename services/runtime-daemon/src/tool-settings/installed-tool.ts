import type { FailureReason } from '@retinue/contracts';
import type { ToolDescriptor } from '@retinue/harnesses';
import type { Programs } from '../toolchains/toolchains.js';

/** A known tool, or a custom profile that this machine's owner has allowed. */
export interface WantedTool {
  descriptor: ToolDescriptor;
  executable: string;
  fallbackPaths?: string[];
  fixedArgs: string[];
  profile?: { profile_id: string; profile_fingerprint: string };
}

export interface InstalledTool extends WantedTool {
  /** What to run, and what must stay visible for it to run. */
  path: string;
  programs: Programs;
  /** Changes when the tool is replaced. A tool that did not answer has none, and is asked again. */
  stamp?: string;
  env: Record<string, string>;
  version?: string;
  help: string;
  problem?: { reason: FailureReason; message: string };
}
