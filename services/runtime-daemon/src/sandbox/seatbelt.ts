/** The sandbox on macOS. Seatbelt can refuse a path and cannot move one, so the run's home has a path of its own. */
import { relative } from 'node:path';
import { words } from '@retinue/harnesses';
import { NICELY } from '../limits/priority.js';
import type { Mount } from '../provisions/layout.js';
import { isWithin } from '../system/paths.js';
import { unconfined, type Confinement, type Spawnable } from './confinement.js';

/** What ordinary programs need to start, to check a certificate and to watch files. The keychain is not among them. */
const SERVICES = words(`com.apple.system.opendirectoryd.libinfo com.apple.system.opendirectoryd.membership
  com.apple.system.logger com.apple.logd com.apple.system.notification_center com.apple.trustd.agent com.apple.FSEvents
  com.apple.bsd.dirhelper com.apple.fonts`);

const quoted = (text: string): string => `"${text.replaceAll(/["\\]/g, '\\$&')}"`;

function ruleFor({ kind, source, place }: Mount): string[] {
  if (kind === 'hidden') return [`(deny file-read-data file-write* (subpath ${quoted(place)}))`];
  if (!source) return [];
  if (kind === 'readable') return [`(allow file-read* (subpath ${quoted(source)}))`];
  // Or a run could put a link in the directory's own place.
  return [
    `(allow file-read* file-write* (subpath ${quoted(source)}))`,
    `(deny file-write-unlink (literal ${quoted(source)}))`,
  ];
}

function networkRules({ network, layout }: Confinement): string[] {
  if (network === 'machine') return ['(allow network* system-socket mach-lookup)'];
  const ownSockets = layout.mounts.flatMap(({ kind, source }) =>
    kind === 'writable' && source !== '/' ? [`(allow network* (subpath ${quoted(source)}))`] : [],
  );
  const ports = network === 'none' ? [] : network.ports;
  return [
    '(allow system-socket (socket-domain AF_UNIX))',
    ...ownSockets,
    ...ports.map((port) => `(allow network-outbound (remote ip "localhost:${port}"))`),
  ];
}

/** A later rule wins, so what stands in for a hidden path comes after the rules that hide. */
function seatbeltProfile(confinement: Confinement): string {
  const { mounts } = confinement.layout;
  const isMoved = ({ source, place }: Mount): boolean => source !== undefined && source !== place;
  const ancestors = confinement.cwd.split('/').map((_, index, parts) => parts.slice(0, index).join('/') || '/');
  return [
    '(version 1) (deny default)',
    '(allow process-exec process-fork sysctl-read file-read-metadata pseudo-tty ipc-posix-sem ipc-posix-shm)',
    '(allow process-info* signal (target same-sandbox))',
    `(allow mach-lookup ${SERVICES.map((name) => `(global-name ${quoted(name)})`).join(' ')})`,
    ...[...mounts.filter((mount) => !isMoved(mount)), ...mounts.filter(isMoved)].flatMap(ruleFor),
    '(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|tty|ttys[0-9]+|ptmx|fd/[0-9]+|dtracehelper)$"))',
    // Bun lists each directory above the one that it works in.
    `(allow file-read-data ${[...new Set(ancestors)].map((path) => `(literal ${quoted(path)})`).join(' ')})`,
    ...networkRules(confinement),
  ].join('\n');
}

export function seatbelt(confinement: Confinement): Spawnable {
  const { user, layout, home, homePlace, cwd, command } = confinement;
  const env = { ...confinement.env };
  if (home) {
    env.HOME = home.path;
    const linked: string[] = [];
    for (const { place, source } of layout.mounts) {
      if (!source || place === homePlace || !isWithin(place, homePlace)) continue;
      // What lies in a linked directory is the machine's own, and is not the daemon's to change.
      if (linked.some((parent) => isWithin(place, parent))) continue;
      home.link(relative(homePlace, place), source);
      linked.push(place);
    }
  }
  return unconfined(user, {
    command: [...NICELY, '/usr/bin/sandbox-exec', '-p', seatbeltProfile(confinement), ...command],
    env,
    cwd,
  });
}
