/** Where the common version managers keep their programs, and which files beside those hold credentials. */
import { words } from '@retinue/harnesses';

/** Each list is of paths, separated by spaces. A `*` stands for every entry of a folder. */
export interface Manager {
  /** The variable that moves its root. It is set in a run whose home does not hold the root. */
  variable?: string;
  /** Its usual roots, in a home unless they are absolute. */
  roots: string;
  /** What a run sees of a root. A manager that fetches missing versions shows each by itself, so a run can add its own. */
  parts: string;
  /** The installations within a root, each of which may have settings of its own. */
  prefixes?: string;
  hidden?: string;
  /** What goes on the PATH for the user that `--run-as` names, whose shell is never asked. */
  path?: string;
}

/** The folders of an installation that hold programs and their libraries. */
export const PREFIX_PARTS = words('bin sbin lib lib64 libexec include share boot conf/logging');

/** The same for an environment of Python's or conda's. */
export const ENVIRONMENT_PARTS = PREFIX_PARTS.concat(
  words(
    `pyvenv.cfg conda-meta ssl condabin compiler_compat x86_64-conda-linux-gnu aarch64-conda-linux-gnu etc/profile.d`,
  ),
);

/** The files in an installation in which its package manager keeps credentials or variables. */
export const PREFIX_SECRETS = words(`etc/npmrc etc/yarnrc lib/node_modules/npm/npmrc pip.conf etc/gemrc .condarc condarc
  condarc.d .mambarc conda-meta/history credentials credentials.toml gradle.properties init.d`);

/** The same for the whole machine. */
export const SYSTEM_SECRETS = [
  ...words(`/etc/npmrc /usr/etc/npmrc /usr/local/etc/npmrc /etc/yarnrc /usr/local/share/.yarnrc /usr/share/nodejs/npm/npmrc
    /etc/pip.conf /etc/xdg/pip /usr/pip.conf /usr/local/pip.conf /etc/uv /etc/xdg/uv /etc/conda /etc/gemrc /etc/mise
    /etc/homebrew /etc/nix/netrc /etc/nix/nix.conf`),
  '/Library/Application Support/pip',
];

const likeRbenv = (name: string): Manager => ({
  variable: `${name.toUpperCase()}_ROOT`,
  roots: `.${name}`,
  parts: `bin libexec shims plugins ${name}.d versions version`,
  prefixes: 'versions/* versions/*/envs/*',
  // After an installation this hook rewrites the shims, and fails the command where it cannot.
  hidden: `${name}.d/exec/pip-rehash.bash`,
  path: 'shims bin',
});

export const MANAGERS: Manager[] = [
  ...words('pyenv rbenv nodenv goenv jenv').map(likeRbenv),
  { roots: '.local', parts: 'lib/python* lib/node_modules', prefixes: '.', path: 'bin' },
  { roots: 'Library/Python', parts: '*/bin */lib' },
  {
    variable: 'NVM_DIR',
    roots: '.nvm .config/nvm',
    parts: 'nvm.sh nvm-exec alias versions',
    prefixes: 'versions/*/*',
    path: 'versions/node/*/bin',
  },
  {
    variable: 'FNM_DIR',
    roots: '.local/share/fnm .fnm Library/Application?Support/fnm',
    parts: 'fnm aliases node-versions',
    prefixes: 'node-versions/*/installation',
    path: 'aliases/default/bin',
  },
  { variable: 'VOLTA_HOME', roots: '.volta', parts: 'bin tools layout.v*', prefixes: 'tools/image/*/*', path: 'bin' },
  {
    variable: 'PNPM_HOME',
    roots: '.local/share/pnpm Library/pnpm',
    parts: 'global nodejs .tools store/*/links',
    path: '. bin',
  },
  { roots: '.config/yarn/global', parts: 'node_modules' },
  { variable: 'BUN_INSTALL', roots: '.bun', parts: 'bin install/global/node_modules', path: 'bin' },
  { variable: 'DENO_INSTALL', roots: '.deno', parts: 'bin', path: 'bin' },
  { variable: 'UV_PYTHON_INSTALL_DIR', roots: '.local/share/uv/python', parts: '*py*-*', prefixes: '*py*-*' },
  {
    roots: 'miniconda3 anaconda3 miniforge3 mambaforge micromamba .conda /opt/conda',
    parts: [...ENVIRONMENT_PARTS, 'envs'].join(' '),
    prefixes: '. envs/*',
    hidden: 'etc/conda envs/*/etc/conda/activate.d/env_vars.sh',
    path: 'condabin',
  },
  {
    variable: 'CARGO_HOME',
    roots: '.cargo /usr/local/cargo',
    parts: 'bin',
    prefixes: '.',
    hidden: 'config config.toml',
    path: 'bin',
  },
  { variable: 'RUSTUP_HOME', roots: '.rustup /usr/local/rustup', parts: 'settings.toml toolchains/*' },
  { roots: 'go', parts: '', path: 'bin' },
  {
    variable: 'GEM_HOME',
    roots: '.gem/ruby/* .local/share/gem/ruby/*',
    parts: 'bin gems specifications extensions',
    prefixes: '.',
    path: 'bin',
  },
  {
    variable: 'SDKMAN_DIR',
    roots: '.sdkman',
    parts: 'bin src libexec etc/config var/candidates var/platform candidates',
    prefixes: 'candidates/*/*',
    path: 'candidates/*/current/bin',
  },
  {
    variable: 'ASDF_DATA_DIR',
    roots: '.asdf',
    parts: 'asdf.sh bin lib shims plugins installs version.txt',
    prefixes: 'installs/*/*',
    path: 'shims bin',
  },
  {
    variable: 'MISE_DATA_DIR',
    roots: '.local/share/mise',
    parts: 'shims plugins installs',
    prefixes: 'installs/*/*',
    path: 'shims',
  },
  {
    variable: 'HOMEBREW_PREFIX',
    roots: '.linuxbrew /home/linuxbrew/.linuxbrew /opt/homebrew',
    parts: `bin sbin lib libexec include share opt Cellar Caskroom Frameworks Homebrew Library etc/ca-certificates
      etc/openssl* etc/fonts etc/ld.so.*`,
    prefixes: '. Cellar/maven/*/libexec',
    hidden: 'var etc/homebrew etc/openssl*/private',
  },
  { roots: '.nix-profile .local/state/nix/profile', parts: '', path: 'bin' },
  { variable: 'DOTNET_ROOT', roots: '.dotnet', parts: 'dotnet host sdk sdk-manifests shared packs templates tools' },
  {
    variable: 'ANDROID_HOME',
    roots: 'Android/Sdk Library/Android/sdk',
    parts: 'build-tools cmake cmdline-tools licenses ndk platform-tools platforms',
  },
];

/** The files in a home that say which version a manager is to run. */
export const VERSION_FILES = words('.tool-versions .nvmrc .node-version .python-version .ruby-version');
