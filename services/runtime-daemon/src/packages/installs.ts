/** The machine's toolchains are read-only, so whatever a run installs goes into its own home. */
import { delimiter, join, relative, resolve } from 'node:path';
import type { Provision } from '../provisions/provision.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { isWithin } from '../system/paths.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';
import { expand } from '../toolchains/survey.js';

const INSTALLS = '.installed';

/** Where a run finds its own home. */
export const homeAsSeen = ({ machine, home }: RunSandbox): string =>
  home && machine.isolation === 'sandbox-exec' ? home.path : machine.user.home;

/** The folder within that home in which programs look for their settings. */
export function configFolder(sandbox: RunSandbox): string {
  const [home, moved] = [homeAsSeen(sandbox), resolve('/', sandbox.env.XDG_CONFIG_HOME ?? '')];
  return isWithin(moved, home) ? relative(home, moved) : '.config';
}

/** A base folder outside the home is absent, so its programs fall back to the one in the home. The tool's own is there. */
function baseFolders(sandbox: RunSandbox, { descriptor }: InstalledTool): Provision['env'] {
  const { home } = sandbox.machine.user;
  const names = ['XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'XDG_STATE_HOME'].filter(
    (name) => name !== descriptor.home.variable,
  );
  return Object.fromEntries(
    names.map((name) => {
      const path = sandbox.env[name];
      return [name, path && isWithin(path, home) ? join(homeAsSeen(sandbox), relative(home, path)) : undefined];
    }),
  );
}

/** Python has one folder for a user's packages. The run's own takes its place, and names the machine's. */
function machinePackages(home: string): Record<string, string> {
  const folders = expand(home, '.local/lib/python*/site-packages Library/Python/*/lib/python/site-packages');
  const files: Record<string, string> = {};
  for (const folder of folders) {
    const name = join(INSTALLS, folder.slice(folder.lastIndexOf('lib/python')), 'machine.pth');
    const version = JSON.stringify(/(\d+\.\d+)\D*$/.exec(folder)?.[1] ?? '');
    const line = `import site, sys; "%d.%d" % sys.version_info[:2] == ${version} and site.addsitedir(${JSON.stringify(folder)})\n`;
    files[name] = (files[name] ?? '') + line;
  }
  return files;
}

export function privateInstalls(sandbox: RunSandbox, { tool }: { tool: InstalledTool }): Provision {
  if (!sandbox.home) return {};
  const { env, machine } = sandbox;
  const prefix = join(homeAsSeen(sandbox), INSTALLS);
  const [bin, gems] = [join(prefix, 'bin'), join(prefix, 'gems')];
  const [retinue, ...inherited] = env.PATH!.split(delimiter);
  return {
    homeFiles: { [join(INSTALLS, 'npmrc')]: `prefix=${prefix}\n`, ...machinePackages(machine.user.home) },
    env: {
      ...baseFolders(sandbox, tool),
      XDG_CACHE_HOME: undefined,
      XDG_BIN_HOME: undefined,
      PATH: [retinue, bin, join(gems, 'bin'), ...inherited].join(delimiter),
      // nvm refuses to work where the prefix is set in any other way.
      NPM_CONFIG_GLOBALCONFIG: join(prefix, 'npmrc'),
      PNPM_HOME: bin,
      BUN_INSTALL: prefix,
      DENO_INSTALL_ROOT: prefix,
      PYTHONUSERBASE: prefix,
      // Debian's Python refuses `--user` for the sake of the system's packages, which no run can change.
      PIP_BREAK_SYSTEM_PACKAGES: '1',
      VIRTUAL_ENV: undefined,
      PIPX_HOME: join(prefix, 'pipx'),
      PIPX_BIN_DIR: bin,
      UV_TOOL_DIR: join(prefix, 'uv'),
      UV_TOOL_BIN_DIR: bin,
      UV_PYTHON_BIN_DIR: bin,
      CARGO_HOME: undefined,
      CARGO_INSTALL_ROOT: prefix,
      GOPATH: prefix,
      GEM_HOME: gems,
      // The empty last entry stands for Ruby's own folders.
      GEM_PATH: env.GEM_HOME && env.GEM_HOME + delimiter,
      // Java takes no notice of HOME, and on macOS the run's own lies elsewhere.
      ...(machine.isolation === 'sandbox-exec' && {
        MAVEN_OPTS: `-Duser.home=${homeAsSeen(sandbox)}`,
        GRADLE_USER_HOME: join(homeAsSeen(sandbox), '.gradle'),
      }),
      // After an installation these would write among their own versions.
      VOLTA_UNSAFE_GLOBAL: env.VOLTA_HOME && '1',
      ASDF_SKIP_RESHIM: env.ASDF_DATA_DIR && '1',
      MISE_SKIP_RESHIM: env.MISE_DATA_DIR && '1',
    },
  };
}
