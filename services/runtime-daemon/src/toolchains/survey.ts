import { closeSync, constants, existsSync, openSync, readSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { words } from '@retinue/harnesses';
import { directoriesBetween, entriesOf, follow, isWithin } from '../system/paths.js';
import { ENVIRONMENT_PARTS, PREFIX_PARTS, PREFIX_SECRETS, type Manager } from './managers.js';

const MAX_ENTRIES = 2_000;
/** Of a folder that is not named as one of programs. Each takes a mount of its own. */
const MAX_LOOSE_PROGRAMS = 100;

const PROGRAM_FOLDER = /(^|[-_.])(s?bin|shims)$/;
const TELLING_NAME = /^\.|credential|secret|token|passw|\.(env|key|pem)$/i;
/** A script, or a binary of Linux or macOS. Some file systems call every file executable. */
const PROGRAM_START = /^(#!|\x7fELF|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe)/;
const SCRATCH = words('/tmp /var/tmp /dev/shm /run /var /srv /mnt /home /Users');
/** How Go and a JDK are known, which need all of their folders. */
const KITS = [words('bin/go pkg/tool src/runtime'), words('bin/java release')];
const PROJECT_MARKS = words('.git .hg .jj package.json pyproject.toml Cargo.toml go.mod Gemfile');

/** The paths under a root that match these patterns, in which `*` and `?` work as in a shell. */
export function expand(root: string, patterns = ''): string[] {
  const step = (paths: string[], name: string): string[] => {
    if (!/[*?]/.test(name)) return paths.map((path) => join(path, name));
    const pattern = new RegExp(`^(?!\\.)${name.replaceAll('.', '\\.').replaceAll('*', '.*').replaceAll('?', '.')}$`);
    return paths.flatMap((path) => entriesOf(path).flatMap((entry) => (pattern.test(entry) ? join(path, entry) : [])));
  };
  return words(patterns)
    .flatMap((pattern) => pattern.split('/').reduce(step, [isAbsolute(pattern) ? '/' : root]))
    .filter((path) => existsSync(path));
}

/** The first bytes of an executable file. Anything else has none. */
function startOf(path: string): string | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || !(stats.mode & 0o111)) return undefined;
    const [file, bytes] = [openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), Buffer.alloc(512)];
    try {
      return bytes.toString('latin1', 0, readSync(file, bytes));
    } finally {
      closeSync(file);
    }
  } catch {
    return undefined;
  }
}

const holdsAny = (folder: string, names: string[]): boolean => names.some((name) => existsSync(join(folder, name)));

export interface Bounds {
  /** The real paths of the daemon's home and of the tools' user's. */
  homes: string[];
  /** What every sandbox sees already. */
  system: string[];
  /** Whether a path that was found may be shown at all. */
  mayShow: (real: string) => boolean;
}

/** Collects what some programs need in order to run, and as little else as it can. */
export class Survey {
  readonly readable = new Set<string>();
  /** The installations that are seen. */
  readonly prefixes = new Set<string>();
  readonly hidden = new Set<string>();
  private readonly seen: string[];
  /** What is seen of these is a manager's to say. */
  private readonly managed: string[] = [];
  private readonly programs = new Set<string>();

  constructor(private readonly bounds: Bounds) {
    this.seen = [...bounds.system];
  }

  /** Some of these do not exist, and may by the time of a run. */
  get secrets(): string[] {
    const inPrefixes = [...this.prefixes].flatMap((prefix) => PREFIX_SECRETS.map((name) => join(prefix, name)));
    return [...this.hidden, ...inPrefixes];
  }

  show(path: string): void {
    const found = isAbsolute(path) ? follow(path) : undefined;
    if (!found || this.isBroad(found.real) || !this.bounds.mayShow(found.real)) return;
    if (this.isSeen(found.real) && found.links.every(({ place }) => this.isSeen(place))) return;
    this.readable.add(path);
    this.seen.push(found.real);
  }

  /** Says whether the path can be a manager's root at all. */
  manager(root: string, { parts, prefixes, hidden }: Manager): boolean {
    const real = isAbsolute(root) ? follow(root)?.real : undefined;
    if (!real || this.isBroad(real)) return false;
    for (const part of expand(root, parts)) {
      this.show(part);
      // A version that was built elsewhere is a link among the others.
      if (basename(part) === 'versions') for (const version of expand(part, '*')) this.installation(version);
    }
    for (const prefix of expand(root, prefixes)) this.prefixes.add(prefix);
    for (const path of expand(root, hidden)) this.hidden.add(path);
    if (words(parts).some((part) => part === 'shims' || part === 'Cellar')) this.managed.push(real);
    return true;
  }

  /** One entry of the PATH. */
  folder(path: string): void {
    const real = isAbsolute(path) ? follow(path)?.real : undefined;
    if (!real || this.isBroad(real) || real.endsWith('/node_modules/.bin')) return;
    const isSettled = /^(\/usr)?\/s?bin$|^\/(nix|gnu)\/store\//.test(real);
    if (isSettled || this.managed.some((root) => isWithin(real, root))) return this.show(path);
    const entries = entriesOf(path)
      .slice(0, MAX_ENTRIES)
      .map((name) => join(path, name));
    if (!PROGRAM_FOLDER.test(basename(real))) {
      const programs = entries.filter((entry) => PROGRAM_START.test(startOf(entry) ?? ''));
      return programs.slice(0, MAX_LOOSE_PROGRAMS).forEach((program) => this.program(program));
    }
    this.show(path);
    for (const entry of entries) {
      if (startOf(entry) !== undefined) this.program(entry);
      else if (TELLING_NAME.test(basename(entry)) && follow(entry)?.links.length === follow(path)?.links.length)
        this.hidden.add(entry);
    }
  }

  /** A program, with its interpreter and the packages that it was installed with. */
  program(path: string): void {
    const start = startOf(path);
    const real = start === undefined ? undefined : follow(path)?.real;
    if (!real || !this.bounds.mayShow(real)) return;
    if (!this.programs.has(real)) {
      this.programs.add(real);
      this.surroundings(real);
      const interpreter = /^#!\s*(\/\S+)/.exec(start!)?.[1];
      if (interpreter) this.program(interpreter);
    }
    // An environment's Python is a link to another, and finds its packages by the link's own place.
    if (existsSync(resolve(path, '../../pyvenv.cfg'))) this.installation(resolve(path, '../..'));
    this.show(path);
  }

  /** A folder with `bin` and `lib` in it, such as a JDK or a Python environment. */
  installation(path: string): void {
    const real = isAbsolute(path) ? follow(path)?.real : undefined;
    if (!real || this.prefixes.has(path) || this.isBroad(real) || basename(real) === '.local') return;
    const isEnvironment = holdsAny(real, ['pyvenv.cfg', 'conda-meta']);
    const isKit = KITS.some((marks) => marks.every((mark) => existsSync(join(real, mark))));
    if (!isEnvironment && !isKit && !this.isSeen(real) && this.isInProject(real)) return;
    this.prefixes.add(path);
    for (const part of isKit ? ['.'] : isEnvironment ? ENVIRONMENT_PARTS : PREFIX_PARTS) this.show(join(path, part));
    if (isEnvironment) this.program(join(path, 'bin/python'));
  }

  private surroundings(program: string): void {
    const folder = dirname(program);
    const packages = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
    if (packages) {
      this.prefixes.add(resolve(packages, '../..'));
      this.show(packages);
    } else if (/^s?bin$/.test(basename(folder))) this.installation(dirname(folder));
    // An application that was unpacked whole lies in a folder that is named for its version.
    else if (/\d\.\d+[^/]*(\/dist)?$/.test(folder) && !this.isInProject(dirname(folder))) this.show(folder);
    else if (!this.isBroad(folder) && !holdsAny(folder, ['.git']))
      for (const name of ['node_modules', '_internal']) this.show(join(folder, name));
  }

  private isSeen(real: string): boolean {
    return this.seen.some((shown) => isWithin(real, shown));
  }

  /** A home or a shared scratch folder, or what holds one. */
  private isBroad(real: string): boolean {
    const wide = [...this.bounds.homes, ...SCRATCH, ...SCRATCH.map((path) => `/private${path}`)];
    return wide.some((path) => isWithin(path, real)) || /^\/(home|Users)\/[^/]+$/.test(real);
  }

  /** A home may itself be a repository, of its owner's settings. */
  private isInProject(real: string): boolean {
    const above = directoriesBetween('/', real).filter((folder) => !this.isBroad(folder));
    return holdsAny(real, PROJECT_MARKS) || above.some((folder) => holdsAny(folder, ['.git']));
  }
}
