import { follow, isWithin, type Link } from '../system/paths.js';
import type { Files } from './provision.js';

/** What lies at one place of a sandbox. A `temporary` directory is in memory, and a `hidden` place looks empty. */
export type Mount = { place: string; isDirectory: boolean } & (
  { kind: 'readable' | 'writable'; source: string } | { kind: 'hidden' | 'temporary'; source?: undefined }
);

/** All that exists in a sandbox. Every place is a real path, and comes after those that hold it. */
export interface Layout {
  mounts: Mount[];
  links: Link[];
}

export const mountHolding = (mounts: Mount[], path: string): Mount | undefined =>
  mounts.findLast(({ place }) => isWithin(path, place));

/** Whether the machine's own files are seen at this mount. */
export const showsTheMachine = (mount: Mount | undefined): boolean =>
  mount !== undefined && mount.source === mount.place;

function isNeeded({ kind, source, place }: Mount, holder: Mount | undefined): boolean {
  if (holder?.place === place) return false;
  if (kind === 'hidden') return showsTheMachine(holder);
  const isSeenAlready = source === place && showsTheMachine(holder);
  return !isSeenAlready || (kind === 'writable' && holder!.kind === 'readable');
}

/**
 * The fewest mounts and links that show these files. Where several ask for one place, a view comes first, then a
 * temporary directory, then hiding, and then writing.
 */
export function layoutOf({ readable, writable, hidden, views }: Required<Files>, temporary: string[] = []): Layout {
  const passed = new Map<string, Link>();
  // A link that a run could have made would let it choose what the next run is shown.
  const changeable = writable.flatMap((path) => follow(path)?.real ?? []).filter((path) => path !== '/');
  const isChangeable = ({ place }: Link): boolean => changeable.some((path) => isWithin(place, path));
  const inPlace = (kind: 'readable' | 'writable' | 'hidden', paths: string[]): Mount[] =>
    [...new Set(paths)].flatMap((path) => {
      const found = follow(path);
      if (!found) return [];
      const { real: place, isDirectory, links } = found;
      if (kind === 'hidden') return [{ kind, place, isDirectory }];
      if (links.some(isChangeable)) return [];
      for (const link of links) passed.set(link.place, link);
      return [{ kind, place, isDirectory, source: place }] as Mount[];
    });
  const wanted: Mount[] = [
    ...views.flatMap(({ source, place, isWritable }): Mount[] => {
      const found = follow(source);
      const kind = isWritable ? 'writable' : 'readable';
      return found ? [{ kind, place, source: found.real, isDirectory: found.isDirectory }] : [];
    }),
    ...temporary.map((place): Mount => ({ kind: 'temporary', place, isDirectory: true })),
    ...inPlace('hidden', hidden),
    ...inPlace('writable', writable),
    ...inPlace('readable', readable),
  ];

  const mounts: Mount[] = [];
  const refused = new Set<string>();
  for (const mount of wanted.toSorted((a, b) => a.place.length - b.place.length)) {
    if (!refused.has(mount.place) && isNeeded(mount, mountHolding(mounts, mount.place))) mounts.push(mount);
    if (mount.kind === 'hidden') refused.add(mount.place);
  }
  const links = [...passed.values()].filter(
    (link) =>
      !showsTheMachine(mountHolding(mounts, link.place)) && !mounts.some(({ place }) => isWithin(place, link.place)),
  );
  return { mounts, links };
}
