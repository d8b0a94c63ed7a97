/** What every sandbox sees of the machine: its programs and their public settings. */
import { chmodSync, existsSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { words } from '@retinue/harnesses';
import { privateDirectory } from '@retinue/home';
import { RESOLVER_ADDRESS } from '../network/addresses.js';
import type { Files, View } from '../provisions/provision.js';
import { follow, lstatIfThere } from '../system/paths.js';
import type { ToolUser } from '../system/tool-user.js';
import { privateDataIn, privateSettingsIn } from './private-entries.js';
import { systemCallFilter } from './system-calls.js';

const LINUX = words(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix/store /run/current-system /gnu/store
  /sys/devices /sys/fs/cgroup /var/lib/dpkg /var/lib/ca-certificates /var/cache/fontconfig`);

const MACOS = words(`/usr /bin /sbin /opt /System /Library /Applications /private/etc /private/var/db/timezone
  /private/var/db/xcode_select_link /private/var/select /nix/store /etc /dev`);

/** Data and credentials that lie among the system's programs, and that anyone may usually read. */
const DATA = words(`/usr/local/var /opt/homebrew/var /Library/Keychains /System/Volumes/Data /etc/environment /etc/netrc
  /etc/apt/auth.conf /etc/apt/auth.conf.d /etc/kubernetes /etc/rancher /etc/docker /etc/retinue`);

const realPlaces = (...paths: string[]): string[] => paths.flatMap((path) => follow(path)?.real ?? []);

/** A link such as `/etc/resolv.conf` may lead into `/run`, and may lead nowhere. */
const placeOf = (path: string): string =>
  follow(path)?.real ?? (lstatIfThere(path) ? resolve('/etc', readlinkSync(path)) : path);

export class SystemFiles {
  readonly files: Files;
  /** Stands in for each hidden file. */
  readonly emptyFile: string;
  readonly filterFile?: string;

  /** @param directory The daemon's own, for the files that replace some of the machine's. */
  constructor(
    private readonly directory: string,
    user: ToolUser,
  ) {
    const isLinux = process.platform === 'linux';
    this.emptyFile = this.keep('empty', '');
    const filter = isLinux && systemCallFilter();
    if (filter) this.filterFile = this.keep('system-calls', filter);
    this.files = {
      readable: (isLinux ? LINUX : MACOS).filter((path) => existsSync(path)),
      hidden: [
        ...DATA.filter((path) => existsSync(path)),
        ...realPlaces('/etc', '/usr/local/etc').flatMap((path) => privateSettingsIn(path, user)),
        ...realPlaces('/opt').flatMap((path) => privateDataIn(path, user)),
      ],
      views: isLinux ? this.account(user) : [],
    };
  }

  /** In a network of its own a run asks the daemon for every name, so the machine's list of hosts is left out too. */
  nameService(): View[] {
    return [
      this.replace('/etc/resolv.conf', `nameserver ${RESOLVER_ADDRESS}\n`),
      this.replace('/etc/hosts', `127.0.0.1 localhost ${hostname()}\n::1 localhost ip6-localhost\n`),
    ].flat();
  }

  /**
   * A user from a directory service is looked up through a socket, which the sandbox does not have. And Java takes the
   * home from here, whatever `HOME` says.
   */
  private account({ name, uid, gid, home }: ToolUser): View[] {
    const accounts = readFileSync('/etc/passwd', 'utf8')
      .trimEnd()
      .split('\n')
      .map((line) => line.split(':'));
    const own = accounts.find((fields) => fields[2] === String(uid));
    if (own?.[5] === home) return [];
    if (own) own[5] = home;
    else accounts.push([name, 'x', String(uid), String(gid), '', home, '/bin/sh']);
    return this.replace('/etc/passwd', accounts.map((fields) => `${fields.join(':')}\n`).join(''));
  }

  private replace(path: string, content: string): View[] {
    if (!lstatIfThere(path)) return [];
    return [{ source: this.keep(path.split('/').at(-1)!, content), place: placeOf(path), isWritable: false }];
  }

  /** A sandbox that is running sees the file, so it is written only if it differs. */
  private keep(name: string, content: string | Buffer): string {
    const path = join(this.directory, name);
    if (existsSync(path) && readFileSync(path).equals(Buffer.from(content))) return path;
    privateDirectory(this.directory);
    writeFileSync(path, content);
    chmodSync(path, 0o644);
    return path;
  }
}
