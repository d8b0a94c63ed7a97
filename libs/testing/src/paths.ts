import { chmodSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** npm runs every script from the project's root. */
export const built = (program: string): string => join(process.cwd(), 'dist', `${program}.js`);
export const cached = (...parts: string[]): string => join(process.cwd(), '.cache', ...parts);

/** Other users can pass through it, because tools run as them. */
export function temporaryDirectory(parent = tmpdir()): string {
  const directory = realpathSync(mkdtempSync(join(parent, 'retinue-')));
  chmodSync(directory, 0o755);
  return directory;
}
