import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** Linux gives up at the same number. */
const MAX_LINKS = 40;

export interface Link {
  place: string;
  target: string;
}

export const isWithin = (path: string, parent: string): boolean =>
  path === parent || path.startsWith(parent === '/' ? '/' : `${parent}/`);

/** The directories between the two paths, from the top down, with neither of them. */
export const directoriesBetween = (top: string, path: string): string[] =>
  dirname(path) === top || path === top ? [] : [...directoriesBetween(top, dirname(path)), dirname(path)];

/** A path that the daemon may not look at counts as missing. */
export function lstatIfThere(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Where a path really leads, and the links that it passes on the way. Returns nothing for a path that leads nowhere. */
export function follow(path: string): { real: string; isDirectory: boolean; links: Link[] } | undefined {
  const links: Link[] = [];
  const rest = resolve(path).split('/');
  let [real, isDirectory] = ['/', true];
  while (rest.length > 0) {
    const place = join(real, rest.shift()!);
    if (place === real) continue;
    const stats = lstatIfThere(place);
    if (!stats || links.length > MAX_LINKS) return undefined;
    if (stats.isSymbolicLink()) {
      const target = readlinkSync(place);
      links.push({ place, target });
      rest.unshift(...target.split('/'));
      if (target.startsWith('/')) real = '/';
    } else [real, isDirectory] = [place, stats.isDirectory()];
  }
  return { real, isDirectory, links };
}

export function entriesOf(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}
