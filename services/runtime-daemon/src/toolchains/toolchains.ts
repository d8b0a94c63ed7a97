import { createHash } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import { words } from '@retinue/harnesses';
import * as TOML from 'smol-toml';
import type { Files, Provision, View } from '../provisions/provision.js';
import { allowedFiles } from '../sandbox/policy.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { follow, isWithin, lstatIfThere } from '../system/paths.js';
import { closedAncestor } from '../system/tool-user.js';
import { MANAGERS, SYSTEM_SECRETS, VERSION_FILES, type Manager } from './managers.js';
import { SettingsFiles } from './settings-files.js';
import { expand, Survey } from './survey.js';

/** A change to a folder on the PATH is seen at once, and any other after this long. */
const FRESH_MS = 60_000;

export const CERTIFICATE_VARIABLES = words(
  'SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO NIX_SSL_CERT_FILE',
);

/** Settings that may hold secrets, and whose programs fail on an empty file. */
const BLANKS = [
  { name: 'conf/settings.xml', secret: /<(password|passphrase|httpHeaders)>|:\/\/[^/<]*@/, blank: '<settings/>\n' },
  { name: 'conda-meta/state', secret: /env_vars/, blank: '{}\n' },
];

const mayRead = (sandbox: Sandbox, path: string): boolean => existsSync(path) && sandbox.mayRead(path);

/** What some programs need to see, and the variables by which they find it. */
export interface Programs extends Files {
  env: Record<string, string>;
  /** Those of the paths that the user of `--run-as` chose, and could since have turned into links. */
  usersOwn: string[];
}

/** The programs that this machine has outside the system's own folders. */
export class Toolchains {
  private static readonly bySandbox = new WeakMap<Sandbox, Toolchains>();
  private known?: { stamp: string; at: number; programs: Programs };
  private readonly daemonHome = follow(homedir())?.real ?? homedir();

  private constructor(private readonly sandbox: Sandbox) {}

  /** Tools and git share one, so that the machine is surveyed once. */
  static of(sandbox: Sandbox): Toolchains {
    if (!this.bySandbox.has(sandbox)) this.bySandbox.set(sandbox, new Toolchains(sandbox));
    return this.bySandbox.get(sandbox)!;
  }

  /** What the commands on this PATH need to see. */
  onPath(PATH: string): Programs {
    const folders = PATH.split(delimiter).filter((folder) => folder !== this.sandbox.binDirectory);
    // Only a folder of programs is watched, as a home or `/tmp` on the PATH changes all the time.
    const changedAt = (folder: string) => /(bin|shims)$/.test(folder) && lstatIfThere(`${folder}/`)?.mtimeMs;
    const stamp = JSON.stringify([folders, folders.map(changedAt)]);
    if (this.known?.stamp !== stamp || performance.now() - this.known.at > FRESH_MS)
      this.known = { stamp, at: performance.now(), programs: this.find(folders) };
    return this.known.programs;
  }

  /** The same, and what one more program needs. */
  with(program: string, PATH: string): Programs {
    const { readable = [], hidden = [], ...rest } = this.onPath(PATH);
    const own = this.survey(false);
    own.program(program);
    return {
      ...rest,
      readable: [...readable, ...own.readable, program],
      hidden: [...new Set([...hidden, ...own.secrets])],
    };
  }

  /** @param isForOther The paths are another user's to choose, so they show nothing that this user could not read. */
  private survey(isForOther: boolean): Survey {
    const { sandbox } = this;
    const isRetinues = (real: string): boolean => sandbox.hidden.some((own) => isWithin(real, own));
    return new Survey({
      homes: [this.daemonHome, sandbox.homePlace],
      system: sandbox.system.files.readable!.flatMap((path) => [path, follow(path)?.real ?? path]),
      mayShow: (real) => (isForOther ? mayRead(sandbox, real) : !isRetinues(real)),
    });
  }

  private find(folders: string[]): Programs {
    const { user, homePlace, binDirectory } = this.sandbox;
    const daemons = this.survey(false);
    const users = user.isOther ? this.survey(true) : daemons;
    const surveyFor = (path: string): Survey =>
      isWithin(path, user.home) || isWithin(path, homePlace) ? users : daemons;
    // Root's own toolchains serve another user only if root has put some of them on the daemon's PATH.
    const isLent = user.isOther && folders.some((folder) => isWithin(folder, homedir()));
    const homes = [...(isLent ? [homedir()] : []), user.home];

    const env: Record<string, string> = {};
    const added: string[] = [];
    for (const manager of MANAGERS) {
      const roots = this.rootsOf(manager, homes).filter((root) => surveyFor(root).manager(root, manager));
      if (manager.variable && roots[0]) env[manager.variable] = roots[0];
      if (user.isOther)
        for (const root of roots.filter((path) => surveyFor(path) === users))
          added.push(...expand(root, manager.path).toSorted((a, b) => b.localeCompare(a, 'en', { numeric: true })));
    }
    for (const folder of [...folders, ...added]) surveyFor(folder).folder(folder);
    daemons.program(process.execPath);
    for (const name of words('JAVA_HOME GOROOT VIRTUAL_ENV CONDA_PREFIX'))
      daemons.installation(process.env[name] ?? '');
    for (const part of expand(process.env.ASDF_DIR ?? '/', process.env.ASDF_DIR && 'asdf.sh bin lib'))
      daemons.show(part);
    for (const path of certificates()) daemons.show(path);

    const surveys = [...new Set([daemons, users])];
    const blanks = this.blanks(['/usr/share/maven', ...surveys.flatMap(({ prefixes }) => [...prefixes])]);
    const mise = env.MISE_DATA_DIR ? this.miseVersions(homes) : undefined;
    // Seatbelt cannot put one file in the place of another.
    const canReplace = process.platform === 'linux';
    const versions = this.versionFiles(homes);
    const usersVersions = versions.map(({ source }) => source).filter((path) => surveyFor(path) === users);
    return {
      usersOwn: user.isOther ? [...users.readable, ...usersVersions] : [],
      readable: [...surveys.flatMap(({ readable }) => [...readable]), ...(mise ? [mise] : [])],
      hidden: [
        ...SYSTEM_SECRETS,
        ...surveys.flatMap(({ secrets }) => secrets),
        ...(canReplace ? [] : blanks.map(({ place }) => place)),
      ],
      views: [...(canReplace ? blanks : []), ...versions],
      env: {
        ...env,
        ...(mise && { MISE_GLOBAL_CONFIG_FILE: mise }),
        PATH: [binDirectory, ...folders, ...added].join(delimiter),
      },
    };
  }

  private rootsOf({ variable, roots }: Manager, homes: string[]): string[] {
    const named = variable && process.env[variable];
    const data = process.env.XDG_DATA_HOME;
    const moved = words(roots).flatMap((root) => /^\.local\/share\/(.+)/.exec(root)?.[1] ?? []);
    return [
      ...new Set([
        ...(named ? [named] : []),
        ...(data && isAbsolute(data) ? expand(data, moved.join(' ')) : []),
        ...homes.flatMap((home) => expand(home, roots)),
      ]),
    ];
  }

  private versionFiles(homes: string[]): View[] {
    const { sandbox } = this;
    return VERSION_FILES.flatMap((name) => {
      const source = homes
        .map((home) => join(home, name))
        .find((path) => (isWithin(path, sandbox.user.home) ? mayRead(sandbox, path) : existsSync(path)));
      return source ? [{ source, place: join(sandbox.homePlace, name), isWritable: false }] : [];
    });
  }

  /** The file that names mise's versions holds its variables too, so a run gets a copy of the versions alone. */
  private miseVersions(homes: string[]): string | undefined {
    const { tools } = homes
      .map((home) => SettingsFiles.of(this.sandbox, home))
      .map((files) =>
        files.parse(files.variable('MISE_GLOBAL_CONFIG_FILE') ?? files.inConfig('mise/config.toml'), TOML.parse),
      )
      .find((settings) => settings.tools) ?? { tools: undefined };
    return tools ? this.keep('mise.toml', TOML.stringify({ tools })) : undefined;
  }

  private blanks(prefixes: string[]): View[] {
    const files = SettingsFiles.of(this.sandbox, homedir());
    return prefixes.flatMap((prefix) =>
      BLANKS.flatMap(({ name, secret, blank }) => {
        const place = follow(join(prefix, name))?.real;
        if (!place || !secret.test(files.text(place).replaceAll(/<!--.*?-->/gs, ''))) return [];
        const isSeen = name.startsWith('conda') || /^\/(usr|etc|opt)\/|\/(candidates|installs|Cellar)\//.test(place);
        return isSeen ? [{ source: this.keep(basename(name), blank), place, isWritable: false }] : [];
      }),
    );
  }

  /** Named for its content, so that a running sandbox never sees it change. */
  private keep(name: string, content: string): string {
    const folder = join(this.sandbox.workRoot, '.toolchains');
    const path = join(folder, `${createHash('sha256').update(content).digest('hex').slice(0, 16)}-${name}`);
    if (existsSync(path)) return path;
    if (mkdirSync(folder, { recursive: true })) chmodSync(folder, 0o711);
    writeFileSync(path, content);
    chmodSync(path, 0o644);
    return path;
  }
}

/** Of a folder of certificates, only the entries that OpenSSL looks up, as keys are often kept beside them. */
function certificates(): string[] {
  const folders = (process.env.SSL_CERT_DIR ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return [
    ...CERTIFICATE_VARIABLES.flatMap((name) => process.env[name] ?? []).filter((path) => !follow(path)?.isDirectory),
    ...folders.flatMap((folder) => expand(folder, '????????.? *.crt')),
  ];
}

/** A tool's programs as they are now. A trusted run has the real home, and needs only those that its user cannot reach. */
export function programsNow({ home, machine }: RunSandbox, { tool }: { tool: { programs: Programs } }): Provision {
  const { user, homePlace } = machine;
  const { readable = [], hidden = [], views = [], env, usersOwn } = tool.programs;
  if (!home && !user.isOther) return { readable };
  const allowed = Object.values(allowedFiles(machine.allowances.paths, homePlace)).flat();
  const mayShow = (path: string): boolean => !usersOwn.includes(path) || mayRead(machine, path);
  const mustHide = (path: string): boolean =>
    existsSync(path) && !allowed.some((given) => isWithin(path, given)) && Boolean(home ?? closedAncestor(user, path));
  return {
    env,
    readable: readable.filter(mayShow),
    hidden: hidden.filter(mustHide),
    views: home ? views.filter(({ source }) => mayShow(source)) : [],
  };
}
