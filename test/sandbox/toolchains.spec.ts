import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { isRoot } from '@retinue/processes';
import { findProgram } from '@retinue/system-packages';
import { outcome, sharedStack, SYSTEM_SETTINGS, until } from '@retinue/testing';
import { execaSync } from 'execa';
import which from 'which';
import { startRegistry } from './package-registry.js';
import { ACCOUNTS, inRun, startMachine } from './set-up.js';

const PASSWORD = 'planted-mirror-password';
const BASIC = `Basic ${btoa(`owner:${PASSWORD}`)}`;
const TOKEN = 'planted-scope-token';
const FOR_EVERYONE = { permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] };

const answerOf = (program, ...args) => {
  const { stdout, failed } = execaSync(program, args, { reject: false });
  return failed ? undefined : stdout;
};
const real = {
  rust: answerOf('rustc', '--print', 'sysroot'),
  rustup: which.sync('rustup', { nothrow: true }),
  go: answerOf('go', 'env', 'GOROOT'),
  python: answerOf('/usr/bin/python3', '-c', 'import ensurepip, sys; print("%d.%d" % sys.version_info[:2])'),
  pyenv: answerOf('pyenv', 'root'),
  maven: existsSync('/usr/bin/mvn'),
  chromium: findProgram('chromium'),
};
/** A case whose toolchain this machine lacks is reported as skipped. */
const withReal = (...names) => (names.every((name) => real[name]) ? describe : describe.skip);

let stack, api, secure, plain, shelf;
const binds = new Map();

/** Root's own toolchains are closed to other users, so the tests' mount namespace shows each again, read-only. */
function lent(path) {
  if (!isRoot()) return path;
  if (binds.has(path)) return binds.get(path);
  const place = join(shelf, `${binds.size}-${path.split('/').at(-1)}`);
  if (statSync(path).isDirectory()) mkdirSync(place);
  else writeFileSync(place, '');
  execaSync('mount', ['--bind', '-o', 'ro', path, place]);
  binds.set(path, place);
  return place;
}

beforeAll(async () => {
  stack = await sharedStack();
  ({ api } = stack.owner);
  secure = await startRegistry('private.test', BASIC, stack.directory);
  plain = await startRegistry('registry.test', `Bearer ${TOKEN}`);
  shelf = mkdtempSync(join(tmpdir(), 'toolchains-'));
  chmodSync(shelf, 0o755);
});
afterAll(async () => {
  for (const registry of [secure, plain]) registry.stop();
  await stack.stop();
  for (const place of binds.values()) execaSync('umount', [place]);
  rmSync(shelf, { recursive: true });
});

const SECRET_FILES = [
  '.cargo/credentials',
  '.nvm/versions/node/v20.0.0/etc/npmrc',
  '.nvm/.npmrc',
  '.local/bin/.env',
  '.local/share/keyrings/login',
  '.local/share/pipx/venvs/tool/pip.conf',
  '.gem/credentials',
  '.condarc',
  'miniconda3/.condarc',
  'miniconda3/envs/data/conda-meta/state',
  '.linuxbrew/var/postgres/data',
  '.sdkman/candidates/maven/3.9.0/conf/settings.xml',
  'notes.txt',
  'scripts/notes.txt',
  'server/ssl/key.pem',
  'project/lib/source.js',
  'project/pkg/tool/main.go',
  'project/node_modules/.bin/linter',
];

/** The home of someone who has installed much, and who has mirrors with passwords. */
function furnish(machine) {
  const { home, env } = machine;
  const write = (name, content, mode = 0o644) => {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), content, { mode });
  };
  const link = (name, target) => {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    symlinkSync(target, join(home, name));
  };
  const program = (name, body) => write(name, `#!/bin/sh\n${body}\n`, 0o755);
  for (const name of ['cc', 'ld', 'as', 'readlink', 'basename', 'cut', 'sort', 'awk', 'tail'])
    machine.installTool(name, `/usr/bin/${name}`);
  for (const name of SECRET_FILES) write(name, '# <password>planted</password> env_vars\n');
  write('project/package.json', '{}');
  program('project/bin/task', 'echo task');
  program('server/bin/serve', 'echo serve');
  program('scripts/loose', 'echo loose');
  program('.linuxbrew/Cellar/jq/1.7/bin/brewed', 'echo brewed');
  link('.linuxbrew/bin/brewed', '../Cellar/jq/1.7/bin/brewed');
  write('.tool-versions', 'nodejs 20.0.0\n');
  write('.config/mise/config.toml', '[env]\nKEY = "planted"\n[tools]\nnode = "20"\n');
  program('.local/share/mise/shims/managed', 'cat "$MISE_GLOBAL_CONFIG_FILE" "$HOME/.tool-versions"');

  const node = '.nvm/versions/node/v20.0.0';
  link(`${node}/bin/npm`, realpathSync(which.sync('npm')));
  program(`${node}/lib/node_modules/claude/cli.sh`, `eval "$AT_START"; exec ${stack.standIns.tool} "$@"`);
  link(`${node}/bin/claude`, '../lib/node_modules/claude/cli.sh');
  // The stand-in itself is found by way of this folder.
  link(`${node}/bin/stand-in`, stack.standIns.tool);
  rmSync(join(env.PATH, 'claude'));

  if (real.python) {
    const venv = '.local/share/pipx/venvs/tool';
    link(`${venv}/bin/python`, '/usr/bin/python3');
    write(`${venv}/pyvenv.cfg`, 'home = /usr/bin\n');
    write(`${venv}/lib/python${real.python}/site-packages/tool.py`, "print('from pipx')");
    write('.local/bin/piped', `#!${home}/${venv}/bin/python\nimport tool\n`, 0o755);
    write(`.local/lib/python${real.python}/site-packages/mine.py`, "print('from the user site')");
    link('.local/bin/python3', '/usr/bin/python3');
  }
  if (real.python && real.pyenv) {
    for (const part of ['libexec', 'pyenv.d']) execaSync('cp', ['-r', join(real.pyenv, part), mkdirIn(home, '.pyenv')]);
    link('.pyenv/versions/3.0.0/bin/python', '/usr/bin/python3');
    write(
      '.pyenv/versions/3.0.0/bin/pip',
      '#!/usr/bin/python3\nimport runpy; runpy.run_module("pip", run_name="__main__")\n',
      0o755,
    );
    write('.pyenv/version', '3.0.0\n');
    execaSync(join(home, '.pyenv/libexec/pyenv'), ['rehash'], {
      env: { HOME: home, PATH: '/usr/bin:/bin' },
      extendEnv: false,
    });
  }
  if (real.rust && real.rustup) {
    link('.rustup/toolchains/own', lent(real.rust));
    write('.rustup/settings.toml', 'version = "12"\ndefault_toolchain = "own"\n');
    for (const name of ['cargo', 'rustc']) link(`.cargo/bin/${name}`, lent(realpathSync(real.rustup)));
  }
  if (real.go) link('sdk/go', lent(real.go));

  const signedIn = secure.origin.replace('//', `//owner:${PASSWORD}@`);
  const [secureHost, plainHost] = [secure, plain].map(({ origin }) => new URL(origin).host);
  write(
    '.npmrc',
    [
      `\uFEFFregistry=${secure.origin}/npm/`,
      `//${secureHost}/npm/:_auth=${BASIC.slice(6)}`,
      `@team:registry=${plain.origin}/npm/`,
      `//${plainHost}/npm/:_authToken=\${TEAM_TOKEN}`,
    ].join('\r\n'),
  );
  write('.config/pip/pip.conf', `[global]\nindex-url = ${secure.origin}/pypi/simple\n`);
  write('.netrc', `machine private.test login owner password ${PASSWORD}\n`);
  write(
    '.cargo/config.toml',
    `[source.crates-io]\nreplace-with = "own"\n[registries.own]\nindex = "sparse+${secure.origin}/cargo/index/"\n`,
  );
  write('.cargo/credentials.toml', `[registries.own]\ntoken = "${BASIC}"\n`);
  write('.config/go/env', 'GONOSUMDB=example.com\n');
  write(
    '.m2/settings.xml',
    `<settings><servers><server><id>own</id><username>owner</username><password>${PASSWORD}</password></server></servers>
     <mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>${secure.origin}/maven</url></mirror></mirrors></settings>`,
  );
  const folders = `.pyenv/shims ${node}/bin .local/bin .cargo/bin sdk/go/bin .linuxbrew/bin .local/share/mise/shims scripts server/bin project/bin project/node_modules/.bin`;
  Object.assign(env, {
    PATH: [...folders.split(' ').map((folder) => join(home, folder)), env.PATH, home, '/', '/tmp', '.'].join(':'),
    TEAM_TOKEN: TOKEN,
    GOPROXY: `${signedIn}/go`,
    GOPATH: '/srv/go',
    SSL_CERT_FILE: secure.certificate,
  });
}

function mkdirIn(home, name) {
  mkdirSync(join(home, name), { recursive: true });
  return join(home, name);
}

const everySecret = ({ home }) => [
  ...[
    ...SECRET_FILES,
    '.npmrc',
    '.netrc',
    '.cargo/credentials.toml',
    '.m2/settings.xml',
    '.config/mise/config.toml',
  ].map((name) => join(home, name)),
  ...SYSTEM_SETTINGS.paths,
];
const findSecrets = (machine) => `grep -ls -e planted -e ${BASIC.slice(6)} ${everySecret(machine).join(' ')}`;
const files = (contents) =>
  Object.entries(contents)
    .map(([name, text]) => `mkdir -p ${dirname(name)} && printf '%s\\n' '${String(text)}' > ${name}`)
    .join(' && ');
const lastLines = ({ printed }) => printed.map((text) => (/error/i.test(text) ? text : text.split('\n').at(-1)));

describe.each(ACCOUNTS)("on %s's daemon", (account) => {
  let machine, agent;
  beforeAll(async () => {
    const prepare = (made) => {
      furnish(made);
      if (account !== 'root') return;
      made.writeToolFile('.deno/bin/users-own', '#!/bin/sh\necho "from the user"\n');
      chmodSync(join(made.toolHome, '.deno/bin/users-own'), 0o755);
      symlinkSync(join(made.home, 'project/lib/private'), join(made.toolHome, '.deno/bin/roots-own'));
      writeFileSync(join(made.home, 'project/lib/private'), '#!/bin/sh\necho planted\n', { mode: 0o755 });
    };
    machine = await startMachine(stack, { account, prepare, env: { RETINUE_DAEMON_SWEEP_INTERVAL: '200ms' } });
    await api.setRuntimeVisibility({ runtime_id: machine.runtime.id, visibility: 'public' });
    agent = await stack.addAgent(machine, { network: 'restricted' });
  });
  afterAll(() => machine.daemon.stop());

  it('runs the programs in the home, read-only, and shows nothing that lies beside them', async () => {
    const { printed } = await inRun(
      api,
      agent,
      'brewed; loose; task; managed',
      `touch ${machine.home}/.linuxbrew/bin/more`,
      findSecrets(machine),
      `env | grep -c planted; grep -rls -e planted -e ${BASIC.slice(6)} "$HOME"/.[a-z]*/ --exclude-dir=sdk --exclude-dir=toolchains`,
    );
    expect(printed).toEqual([
      'brewed\nloose\ntask\n[tools]\nnode = "20"\nnodejs 20.0.0',
      expect.stringContaining('Read-only'),
      '',
      '0',
    ]);
  });

  if (account === 'root')
    it("runs the user's own programs too, whose links lead to nothing of root's", async () => {
      const { printed } = await inRun(api, agent, 'users-own', 'roots-own');
      expect(printed).toEqual(['from the user', expect.stringContaining('not found')]);
    });

  it('runs npm ci and npm test from two mirrors, whose addresses stay in the lock file', async () => {
    const manifest = {
      dependencies: { greet: '1.0.0', '@team/greet': '1.0.0' },
      scripts: { test: 'node test.js' },
    };
    const { printed } = await inRun(
      api,
      agent,
      `${files({ 'package.json': JSON.stringify(manifest), 'test.js': 'console.log(require("greet"), require("@team/greet"))' })} && npm install --package-lock-only --silent`,
      'npm ci --silent && npm test --silent',
      "grep -o 'http[^\"]*' package-lock.json",
      'npm install --global --silent greet && greet-npm',
    );
    expect(printed).toEqual([
      '',
      'hello from greet hello from @team/greet',
      `${plain.origin}/npm/@team/greet/-/greet-1.0.0.tgz\n${secure.origin}/npm/greet/-/greet-1.0.0.tgz`,
      'hello from greet',
    ]);
    expect(readdirSync(join(machine.home, '.nvm/versions/node/v20.0.0/bin'))).not.toContain('greet-npm');
  });

  withReal('rust', 'rustup')('with rust and rustup', () => {
    it('builds and installs with cargo', async () => {
      const project = files({
        'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\ngreet = "1"',
        'src/main.rs': 'fn main() { println!("{}", greet::TEXT); }',
      });
      const ran = await inRun(
        api,
        agent,
        `${project} && cargo build -q && target/debug/app`,
        'cargo install -q --debug --path . && app',
      );
      expect(lastLines(ran)).toEqual(['hello from cargo', 'hello from cargo']);
    });
  });

  it('keeps a cache for each agent and originator, counts it, and removes it after 14 days', async () => {
    const shared = await stack.addAgent(machine, FOR_EVERYONE);
    const member = await stack.addPerson();
    const look = 'cat ~/.cache/mark ~/.npm/mark 2> /dev/null';
    await inRun(
      api,
      shared,
      'head -c 3000000 /dev/urandom > ~/.cache/large; echo kept > ~/.cache/mark; echo too > ~/.npm/mark',
    );
    const seen = await Promise.all([
      inRun(api, shared, look),
      inRun(member.api, shared, look),
      inRun(api, agent, look),
    ]);
    expect(seen.map(({ printed }) => printed[0])).toEqual(['kept\ntoo', '', '']);
    const { disk } = (await machine.cli(['daemon', 'status', '--output', 'json'])).json();
    expect(disk.package_caches_mb).toBeGreaterThanOrEqual(3);

    const root = dirname(dirname(seen[0].work_dir));
    const caches = join(
      root,
      readdirSync(root).find((name) => name.startsWith('.caches')),
    );
    const [old, recent] = seen.slice(0, 2).map(({ originator_id }) => join(caches, `${shared.id}-${originator_id}`));
    const age = (path, days) =>
      existsSync(path) && utimesSync(path, ...Array(2).fill(new Date(Date.now() - days * 86_400_000)));
    await until('the unused cache to go', () => (age(recent, 13), age(old, 15), !existsSync(old)));
    expect(existsSync(recent)).toBe(true);
  });

  if (account !== 'ordinary') return;

  it("keeps a person's cache out of a conversation in which another has run", async () => {
    const custom_env = { AT_START: 'cat ~/.cache/mark >> seen 2> /dev/null; echo $RETINUE_TASK_ID > ~/.cache/mark' };
    const shared = await stack.addAgent(machine, { ...FOR_EVERYONE, custom_env });
    const member = await stack.addPerson();
    const first = await inRun(member.api, shared, ':');
    const issue = await api.createIssue({ title: 'Build', assignee_type: 'agent', assignee_id: shared.id });
    const runsEnded = async (count) => {
      const { items } = await until('its run', async () => {
        const page = await api.listIssueRuns({ issue_id: issue.id });
        return page.items.length === count && page;
      });
      return Promise.all(items.map((task) => outcome(api, task)));
    };
    const [{ work_dir }] = await runsEnded(1);
    await member.api.addComment({ issue_id: issue.id, content: 'Once more, please.' });
    expect((await runsEnded(2)).map((task) => [task.status, task.work_dir])).toEqual(
      Array(2).fill(['completed', work_dir]),
    );
    expect(readFileSync(join(work_dir, 'seen'), 'utf8')).toBe('');
    expect((await inRun(member.api, shared, 'cat seen')).printed).toEqual([first.id]);
  });

  withReal('python')('with python', () => {
    it("makes a Python venv, installs for the user, and finds the owner's packages", async () => {
      const ran = await inRun(
        api,
        agent,
        'python3 -m venv venv && venv/bin/pip install -q greet && venv/bin/greet-pip',
        'python3 -m pip install -q --user greet && greet-pip',
        'python3 -c "import mine"',
        'piped',
      );
      expect(lastLines(ran)).toEqual(['hello from pip', 'hello from pip', 'from the user site', 'from pipx']);
    });
  });

  withReal('python', 'pyenv')('with python and pyenv', () => {
    it("installs with pyenv's pip, whose shims cannot be written", async () => {
      const ran = await inRun(api, agent, 'which pip', 'pip install -q greet && greet-pip');
      expect(lastLines(ran)).toEqual([`${machine.home}/.pyenv/shims/pip`, 'hello from pip']);
    });
  });

  withReal('go')('with go', () => {
    it('builds and installs with Go', async () => {
      const project = files({
        'go.mod': 'module app\ngo 1.18\nrequire example.com/greet v1.0.0',
        'main.go': 'package main\nimport "example.com/greet"\nfunc main() { println(greet.Text) }',
      });
      const ran = await inRun(api, agent, `${project} && go build -mod=mod && ./app`, 'go install && app');
      expect(lastLines(ran)).toEqual(['hello from go', 'hello from go']);
    }, 180_000);
  });

  withReal('maven')('with maven', () => {
    it("fetches from Maven's mirror", async () => {
      const parent = '<parent><groupId>example</groupId><artifactId>greet</artifactId><version>1</version></parent>';
      const project = files({
        'pom.xml': `<project><modelVersion>4.0.0</modelVersion>${parent}<artifactId>app</artifactId><name>\${greeting}</name></project>`,
      });
      const { printed } = await inRun(api, agent, `${project} && PATH=/usr/bin:/bin mvn --batch-mode validate`);
      expect(printed[0]).toContain('Building hello from maven');
    });
  });

  it("adds the owner's credential only to reads of the mirror, and never gives it back", async () => {
    const curl = (path, flags = '') => `curl -sS ${flags} ${secure.origin}${path}`;
    const unsigned = [
      curl('/npm/greet', '-X PUT -d {}'),
      curl('/npm/greet', '-X DELETE'),
      curl('/admin'),
      curl('/npm/..%2fadmin'),
      curl('/npm/-/npm/v1/tokens'),
      curl('/npm/greet', '-H "Authorization: Bearer agents-own"'),
    ];
    secure.requests.length = 0;
    const { printed } = await inRun(
      api,
      agent,
      ...unsigned,
      curl('/npm/greet', "--noproxy '*'"),
      'curl -sS "$(grep -o "http[^<]*" ~/.m2/settings.xml)example/greet/1/greet-1.pom"',
      `${curl('/npm/careless', '-i --compressed')} > reply; grep -c -e planted -e ${BASIC.slice(6)} reply; grep -i -e location -e sent reply`,
    );
    expect(secure.requests.map(({ authorization }) => authorization)).toEqual([
      ...Array(5).fill(undefined),
      'Bearer agents-own',
      BASIC,
      BASIC,
      BASIC,
    ]);
    expect(printed.slice(unsigned.length)).toEqual([
      expect.stringContaining('dist-tags'),
      expect.stringContaining('hello from maven'),
      expect.stringMatching(new RegExp(`^0\\nlocation: ${secure.origin}/npm/greet.*\\s+you sent`)),
    ]);
  });

  it('says which settings file cannot be read, without quoting it', async () => {
    const path = join(mkdirIn(machine.home, '.config/uv'), 'uv.toml');
    writeFileSync(path, 'index-url = planted');
    const { notices } = await inRun(api, agent, ':');
    rmSync(path);
    expect(notices).toEqual([expect.stringMatching(/uv\.toml on the runtime's machine cannot be parsed(?!.*planted)/)]);
  });
});

withReal('chromium')('with chromium', () => {
  it('loads a page that the run serves in headless Chromium', async () => {
    const { path, env } = real.chromium;
    const unpacked = env.LD_LIBRARY_PATH ? join(path, '../../../..') : undefined;
    const machine = await startMachine(stack, { account: 'ordinary', env: { RETINUE_DAEMON_ALLOW_PATHS: unpacked } });
    const page = '<p id=p></p><script>p.textContent = 6 * 7</script>';
    const serve = `http.createServer((_, r) => r.setHeader('content-type', 'text/html').end('${page}')).listen(3000, () => child_process.exec(process.argv[1], (failure, out) => (console.log(failure ?? out), process.exit())))`;
    const browse = `LD_LIBRARY_PATH=${env.LD_LIBRARY_PATH ?? ''} ${path} --headless --disable-gpu --dump-dom http://localhost:3000/`;
    const { printed } = await inRun(api, await stack.addAgent(machine), `node -e "${serve}" '${browse}'`);
    await machine.daemon.stop();
    expect(printed[0]).toContain('<p id="p">42</p>');
  });
});

it('shows every one of those secrets with --isolation none', async () => {
  const machine = await startMachine(stack, {
    account: 'ordinary',
    prepare: furnish,
    env: { RETINUE_DAEMON_ISOLATION: 'none' },
  });
  const { printed } = await inRun(api, await stack.addAgent(machine), findSecrets(machine));
  await machine.daemon.stop();
  expect(printed[0].split('\n')).toEqual(everySecret(machine));
});
