import type { StartWatch } from '../limits/limits.js';
import type { OwnNetwork } from '../network/namespace.js';
import type { Layout } from '../provisions/layout.js';
import type { ToolUser } from '../system/tool-user.js';
import type { PrivateHome } from './private-home.js';

export interface Command {
  command: string[];
  env: Record<string, string>;
  cwd: string;
}

/** All that bubblewrap or Seatbelt needs to know. */
export interface Confinement extends Command {
  user: ToolUser;
  layout: Layout;
  /** The real path of the user's home. */
  homePlace: string;
  /** What stands in that place, unless the command has the real home or a temporary one. */
  home?: PrivateHome;
  network: OwnNetwork | 'none' | 'machine';
  emptyFile: string;
  /** The file of the seccomp filter, if there is one for this processor. */
  filterFile?: string;
  maxProcesses: number;
}

export interface Spawnable {
  /** What it sees, if it is isolated. */
  layout?: Layout;
  command: string[];
  options: { env: Record<string, string>; cwd: string; uid?: number; gid?: number };
  /**
   * The command makes a namespace, writes `{"child-pid": …}` of its first process to descriptor 3, and starts a shell
   * there. So an agent's variables, such as `LD_PRELOAD`, reach no program that is outside it or is still root.
   */
  namespace?: {
    /** What that shell is to read. It never rejects. */
    script: Promise<string>;
  };
  /** Absent without isolation, where no limit holds. */
  watch?: StartWatch;
}

export const unconfined = (user: ToolUser, { command, env, cwd }: Command): Spawnable => ({
  command,
  options: { env, cwd, ...(user.isOther && { uid: user.uid, gid: user.gid }) },
});
