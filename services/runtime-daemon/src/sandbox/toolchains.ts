import { delimiter, isAbsolute } from 'node:path';
import { entriesOf } from '../machine/own-skills.js';
import type { Provision } from './provision.js';

/** The programs on the machine's PATH, wherever they lie. */
export function toolchains(env: Record<string, string>): Provision {
  const directories = (env.PATH ?? '')
    .split(delimiter)
    .filter((path) => isAbsolute(path) && !/^\/(usr|s?bin)\b/.test(path));
  return { readable: directories.flatMap((path) => [path, ...entriesOf(path).map((name) => `${path}/${name}`)]) };
}
