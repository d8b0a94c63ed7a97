import { readlinkSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { XDG_FOLDERS } from '@retinue/harnesses';
import type { Provision, View } from '../provisions/provision.js';
import type { PlacedFiles } from '../sandbox/placed-files.js';
import type { PrivateHome } from '../sandbox/private-home.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { entriesOf, follow, isWithin, lstatIfThere } from '../system/paths.js';
import type { Entry } from '../tool-settings/entries.js';
import { readAsTool } from '../tool-settings/machine-files.js';
import { isSettingsFile, type ToolSettings } from '../tool-settings/tool-settings.js';

/** A larger file is not copied for each process, and is shown read-only. */
const MAX_COPIED_BYTES = 1024 * 1024;
/** Holds what lies outside the user's home on the machine. */
const ELSEWHERE = '.elsewhere';

/** The version of a tool's home that a sandboxed run has, at the same path within its private home. */
export class OwnHome {
  constructor(
    private readonly sandbox: RunSandbox,
    private readonly home: PrivateHome,
    private readonly settings: ToolSettings,
  ) {}

  /** Where the daemon finds the run's version of a path of the machine's. */
  savedAt(path: string): string {
    return isWithin(path, this.home.path) ? path : join(this.home.path, this.nameOf(path));
  }

  /** Where the run finds it. */
  seenAt(path: string): string {
    const { isolation, user } = this.sandbox.machine;
    return join(isolation === 'bubblewrap' ? user.home : this.home.path, this.nameOf(path));
  }

  /** Leaves nothing in the place of a file, and returns where that is. */
  clear(path: string): string {
    return this.home.clear(this.nameOf(path));
  }

  /** Points the variables that name the tool's folders at the run's own. */
  variables(): Record<string, string> {
    const { env, tool } = this.settings;
    const { variable, movedBy = [] } = tool.descriptor.home;
    const names = [...(variable ? [variable] : []), ...movedBy];
    return Object.fromEntries(
      names.filter((name) => env[name]).map((name) => [name, this.seenAt(resolve(env[name]!))]),
    );
  }

  /** Copies the files, and returns the mounts that show the folders. */
  show(entries: Entry[], placed: PlacedFiles): Provision {
    const { sandbox, settings } = this;
    const folders = entries.filter(({ path, isDirectory }) => isDirectory && this.mayShow(path));
    const isOutermost = ({ path }: Entry): boolean =>
      !folders.some((folder) => folder.path !== path && isWithin(path, folder.path));
    const mounted = folders.filter(isOutermost).map(({ path }) => path);
    this.home.directory(this.nameOf(settings.source));
    for (const { path } of entries.filter((entry) => !entry.isDirectory && isOutermost(entry))) {
      const { size = 0, mode = 0 } = statSync(path, { throwIfNoEntry: false }) ?? {};
      if (size > 0 && !sandbox.machine.mayRead(path)) continue;
      if (isSettingsFile(path)) {
        // A file that cannot be parsed may hold a key that was not found.
        if (!settings.problems.has(path)) placed.write(this.clear(path), settings.text(path));
      } else if (size > MAX_COPIED_BYTES) mounted.push(path);
      else {
        const bytes = settings.replaced(readAsTool(sandbox.machine, path).toString('latin1'));
        placed.write(this.clear(path), Buffer.from(bytes, 'latin1'), 0o600 | (mode & 0o100));
      }
    }
    const linked = mounted.flatMap((folder) => this.linkedFrom(folder));
    return {
      views: [
        ...this.overAllowedPaths(),
        ...mounted.map((path) => this.viewOf(path, path)),
        ...linked.flatMap(({ link, target }) =>
          isAbsolute(target) ? [] : [this.viewOf(link, resolve(dirname(link), target))],
        ),
      ],
      // Settings name a folder outside the user's home by its own path.
      readable: [
        ...mounted.filter((path) => !isWithin(path, sandbox.machine.user.home)),
        ...linked.flatMap(({ target }) => (isAbsolute(target) ? [target] : [])),
      ],
    };
  }

  /** The run sees `source` where the machine has `path`. */
  viewOf(source: string, path: string, isWritable = false): View {
    return { source, place: join(this.sandbox.machine.homePlace, this.nameOf(path)), isWritable };
  }

  /** A setting or a link may name a folder that holds the tool's real home. */
  private mayShow(path: string): boolean {
    const { home } = this.settings;
    return this.sandbox.machine.mayShow(path) && !isWithin(follow(home)?.real ?? home, follow(path)!.real);
  }

  private nameOf(path: string): string {
    const { user, homePlace } = this.sandbox.machine;
    const { env } = this.settings;
    // Where the run is not told of a moved XDG folder, it looks in the usual one.
    const moved = XDG_FOLDERS.find(
      ({ variable }) => env[variable] && !this.sandbox.env[variable] && isWithin(path, resolve(env[variable])),
    );
    if (moved) return join(moved.usual, relative(env[moved.variable]!, path));
    const holder = [user.home, homePlace].find((home) => isWithin(path, home));
    return holder ? relative(holder, path) : join(ELSEWHERE, path);
  }

  /** Skills and the like are often links to where their owner works on them. */
  private linkedFrom(folder: string): { link: string; target: string }[] {
    return entriesOf(folder)
      .map((name) => join(folder, name))
      .filter((link) => lstatIfThere(link)?.isSymbolicLink() && this.mayShow(link))
      .map((link) => ({ link, target: readlinkSync(link) }))
      .filter(({ target }) => !isWithin(resolve(folder, target), folder));
  }

  /** Where `--allow-path` shows a folder above the tool's home, the run's own version still lies on top. */
  private overAllowedPaths(): View[] {
    const { home } = this.settings;
    const isCovered =
      this.sandbox.machine.isolation === 'bubblewrap' &&
      this.sandbox.policy.machine_paths
        ?.map((path) => path.replace(/:rw$/, ''))
        .some((path) => path !== home && isWithin(home, path));
    return isCovered && lstatIfThere(home)?.isDirectory() ? [this.viewOf(this.savedAt(home), home, true)] : [];
  }
}
