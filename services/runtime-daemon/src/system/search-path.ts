import { delimiter } from 'node:path';
import { execa } from 'execa';

const FRESH_MS = 30 * 60_000;
const MARK = '__retinue_path__';

let known: { at: number; path: Promise<string | undefined> } | undefined;

/** Start-up files print things of their own, so the value is marked. */
async function askLoginShell(shell: string): Promise<string | undefined> {
  const { stdout } = await execa(shell, ['-ilc', `echo ${MARK}; printenv PATH`], {
    stdin: 'ignore',
    detached: true,
    timeout: 5_000,
    killSignal: 'SIGKILL',
    reject: false,
  });
  return new RegExp(`${MARK}\\n(.*)`).exec(stdout)?.[1];
}

/** The daemon's PATH, and then its login shell's: one started by a desktop or a service manager lacks version managers. */
export async function searchPath(): Promise<string> {
  const { PATH = '/usr/local/bin:/usr/bin:/bin', SHELL } = process.env;
  if (SHELL && (!known || performance.now() - known.at > FRESH_MS)) {
    // A busy machine's shell may not answer in time, and its tools are still where they were.
    const earlier = known?.path;
    known = { at: performance.now(), path: askLoginShell(SHELL).then((path) => path ?? earlier) };
  }
  const directories = [PATH, (await known?.path) ?? ''].flatMap((path) => path.split(delimiter));
  return [...new Set(directories.filter(Boolean))].join(delimiter);
}
