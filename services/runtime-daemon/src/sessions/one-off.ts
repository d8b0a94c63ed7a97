import { randomUUID } from 'node:crypto';
import type { Launching } from '@retinue/harnesses';
import { commandIn } from '../launch/launch.js';
import { RunDirectory, type Enclosed } from '../launch/run-directory.js';
import { ToolHome } from '../launch/tool-home.js';
import { ToolProcess, type Output } from '../processes/tool-process.js';
import { PlacedFiles } from '../sandbox/placed-files.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { removeTree } from '../system/trees.js';
import { cleanUp } from './live-tool.js';

export type OneOffOrder = Omit<Enclosed, 'processId'>;

export interface OneOff {
  sandbox: RunSandbox;
  /** Gives the sandbox the tool's settings, sign-in and stand-in keys. */
  furnish: (mcp: Launching['mcp']) => void;
  /** Can be called once. */
  start: (command: string[], output: Output, env?: Record<string, string>) => Promise<ToolProcess>;
}

/**
 * A run's sandbox for one command that is no run. It has a directory to itself, since a home is safe to prepare only
 * while nothing runs in it. When this resolves, the command's processes and that directory are gone.
 */
export async function withOneOff<T>(
  machine: Sandbox,
  order: OneOffOrder,
  use: (oneOff: OneOff) => Promise<T>,
): Promise<T> {
  const processId = randomUUID();
  const directory = new RunDirectory(machine, processId);
  const own = { ...order, processId, directory };
  // Its note is how the next daemon finds these processes, if this one is killed.
  const placed = PlacedFiles.begin(machine, processId);
  let sandbox: RunSandbox | undefined;
  let started: ToolProcess | undefined;
  try {
    const opened = (sandbox = await directory.enclose(own));
    const start: OneOff['start'] = async (command, output, env) =>
      (started = new ToolProcess(await opened.confine(commandIn(opened, own, command, env)), processId, output));
    const furnish: OneOff['furnish'] = (mcp) => void new ToolHome(opened, { ...own, mcp }).furnish(placed);
    return await use({ sandbox, furnish, start });
  } finally {
    await started?.stop(0);
    await cleanUp(sandbox, placed);
    await removeTree(directory.path);
  }
}
