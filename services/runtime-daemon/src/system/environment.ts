import { delimiter } from 'node:path';
import { words, type ToolDescriptor } from '@retinue/harnesses';
import type { ToolUser } from './tool-user.js';

/** What any tool inherits from the daemon: locale, proxies, certificates and toolchains. */
const INHERITED = words(`
  LANG LANGUAGE LC_* TZ DO_NOT_TRACK
  HTTP_PROXY HTTPS_PROXY NO_PROXY ALL_PROXY http_proxy https_proxy no_proxy all_proxy
  SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO NIX_SSL_CERT_FILE
  JAVA_HOME GOROOT GOPATH GOPROXY GOPRIVATE GOFLAGS CARGO_HOME RUSTUP_HOME NVM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL
  PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX GEM_HOME RBENV_ROOT ASDF_DIR ASDF_DATA_DIR DOTNET_ROOT ANDROID_HOME SDKMAN_DIR
  DEVELOPER_DIR HOMEBREW_PREFIX FNM_DIR MISE_DATA_DIR DENO_INSTALL UV_PYTHON_INSTALL_DIR
  PYENV_VERSION RBENV_VERSION RUSTUP_TOOLCHAIN`);

/** These point into the daemon's own account, and are of no use to another. */
const INHERITED_BY_SAME_USER = ['SHELL', 'SSH_AUTH_SOCK', 'XDG_*'];

const matches = (name: string, patterns: string[]): boolean =>
  patterns.some((pattern) => (pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern));

export interface Inheritance {
  from: NodeJS.ProcessEnv;
  user: ToolUser;
  /** The machine owner's additions to the allow-list. */
  extra: string[];
  /** Goes first on the PATH. */
  binDirectory: string;
}

/** The environment that a tool starts from. Retinue's own variables never pass, whatever the list says. */
export function baseEnvironment(
  {
    inheritsEnv,
    neverInheritsEnv = '',
    home,
    env,
  }: Pick<ToolDescriptor, 'inheritsEnv' | 'neverInheritsEnv' | 'env'> & { home: { path: string; variable?: string } },
  { from, user, extra, binDirectory }: Inheritance,
): Record<string, string> {
  const allowed = [
    ...INHERITED,
    ...(user.isOther ? [] : INHERITED_BY_SAME_USER),
    ...words(`${inheritsEnv} ${home.variable ?? ''}`),
    ...extra,
  ];
  const refused = ['RETINUE_*', ...words(neverInheritsEnv)];
  const inherited = Object.entries(from).filter(([name]) => matches(name, allowed) && !matches(name, refused));
  return {
    ...(Object.fromEntries(inherited) as Record<string, string>),
    ...env,
    HOME: user.home,
    USER: user.name,
    LOGNAME: user.name,
    TERM: 'dumb',
    PATH: [binDirectory, from.PATH].join(delimiter),
  };
}
