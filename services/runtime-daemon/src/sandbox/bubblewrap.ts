/** The sandbox on Linux. */
import { join, relative } from 'node:path';
import { words } from '@retinue/harnesses';
import { RUN_MARKER } from '@retinue/home';
import { isRoot } from '@retinue/processes';
import { NICELY, OFFER_TO_KERNEL } from '../limits/priority.js';
import { processCeiling } from '../limits/process-ceiling.js';
import { mountHolding, showsTheMachine, type Mount } from '../provisions/layout.js';
import { directoriesBetween, isWithin } from '../system/paths.js';
import { sandboxProgram } from '../system/programs.js';
import { scriptFor, SHELL_ENV, shellQuoted } from '../system/shell.js';
import type { Confinement, Spawnable } from './confinement.js';

function mountArguments({ kind, source, place, isDirectory }: Mount, emptyFile: string): string[] {
  if (kind === 'temporary') return ['--perms', '1777', '--tmpfs', place];
  if (!source) return isDirectory ? ['--tmpfs', place] : ['--ro-bind', emptyFile, place];
  // Whoever is given the whole machine, or a device, needs the devices to work.
  if (source.startsWith('/dev/') || (source === '/' && kind === 'writable')) return ['--dev-bind', source, place];
  return [kind === 'writable' ? '--bind' : '--ro-bind', source, place];
}

function fileArguments({ layout: { mounts, links }, home, emptyFile }: Confinement): string[] {
  const made = new Set<string>();
  /** Bubblewrap follows links while it makes a mount point, so in a home that runs can write the daemon makes it first. */
  const isInHome = (holder: Mount | undefined): boolean =>
    home !== undefined && holder?.source !== undefined && isWithin(holder.source, home.path);
  const nameIn = ({ source, place }: Mount, path: string): string =>
    relative(home!.path, join(source!, relative(place, path)));
  /** A parent that bubblewrap makes on its own has mode 700. */
  const parentsOf = (place: string, holder: Mount | undefined): string[] => {
    if (showsTheMachine(holder) || isInHome(holder)) return [];
    const parents = directoriesBetween(holder?.place ?? '/', place).filter((parent) => !made.has(parent));
    for (const parent of parents) made.add(parent);
    return parents.flatMap((parent) => ['--dir', parent]);
  };

  const [root, others] = mounts[0]?.place === '/' ? [mounts[0], mounts.slice(1)] : [undefined, mounts];
  const hasDevices = root?.kind === 'writable';
  const args = [
    ...(root ? mountArguments(root, emptyFile) : []),
    ...words(`--proc /proc ${hasDevices ? '' : '--dev /dev --perms 1777 --tmpfs /dev/shm'}`),
  ];
  for (const mount of others) {
    const holder = mountHolding(mounts.slice(0, mounts.indexOf(mount)), mount.place);
    if (isInHome(holder)) {
      const name = nameIn(holder!, mount.place);
      if (mount.isDirectory) home!.directory(name);
      else home!.write(name, '');
    }
    args.push(...parentsOf(mount.place, holder), ...mountArguments(mount, emptyFile));
  }
  for (const { place, target } of links) {
    const holder = mountHolding(mounts, place);
    if (isInHome(holder)) home!.link(nameIn(holder!, place), target);
    else args.push(...parentsOf(place, holder), '--symlink', target, place);
  }
  // What is only in memory would otherwise be a place to write that no limit covers.
  const covers = others.filter(({ kind, isDirectory }) => kind === 'hidden' && isDirectory).map(({ place }) => place);
  return [
    ...args,
    ...[...covers, ...(hasDevices ? [] : ['/dev']), ...(root ? [] : ['/'])].flatMap((place) => ['--remount-ro', place]),
  ];
}

export function bubblewrap(confinement: Confinement): Spawnable {
  const { command, env, cwd, user, network, filterFile, maxProcesses } = confinement;
  const bwrap = sandboxProgram('bwrap');
  const own = typeof network === 'object' ? network : undefined;
  const ceiling = own && !isRoot() ? processCeiling(maxProcesses) : [];
  const script = [OFFER_TO_KERNEL, ...ceiling, scriptFor(command, env)].join('\n');
  return {
    command: [
      ...(filterFile ? ['/bin/sh', '-c', 'exec "$@" 5< "$0"', filterFile] : []),
      ...(own?.enter ?? []),
      bwrap.path,
      ...(filterFile ? ['--seccomp', '5'] : []),
      ...words('--unshare-pid --unshare-ipc --die-with-parent --new-session --info-fd 3'),
      ...(network === 'none' ? ['--unshare-net'] : []),
      // Whoever enters the network is root there. A user namespace within that one has no say over its routes.
      ...(own && !isRoot() ? ['--unshare-user', '--uid', `${user.uid}`, '--gid', `${user.gid}`] : []),
      // Another user's privileges are dropped inside, which takes these.
      ...(user.isOther ? [] : ['--cap-drop', 'ALL']),
      ...fileArguments(confinement),
      '--chdir',
      cwd,
      '--',
      ...(user.isOther ? ['/usr/bin/setpriv', `--reuid=${user.uid}`, `--regid=${user.gid}`, '--init-groups'] : []),
      ...NICELY,
      '/bin/sh',
      '-s',
    ],
    options: {
      env: { ...bwrap.env, ...SHELL_ENV, ...(env[RUN_MARKER] && { [RUN_MARKER]: env[RUN_MARKER] }) },
      cwd: '/',
    },
    namespace: {
      script: Promise.resolve(own?.ready).then(
        () => script,
        ({ message }: Error) => `echo ${shellQuoted(`The run's network could not be made: ${message}`)} >&2; exit 1\n`,
      ),
    },
  };
}
