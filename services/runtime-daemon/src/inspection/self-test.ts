/** What `doctor` tries from inside a real sandbox: each guarantee, against markers and servers that are planted here. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GUARANTEES, type Guarantee } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { words } from '@retinue/harnesses';
import type { GuaranteeTest, Profile } from '@retinue/home';
import which from 'which';
import { Machine } from '../machine/machine.js';
import { NO_AGENT } from '../sandbox/policy.js';
import { withOneOff, type OneOff } from '../sessions/one-off.js';
import type { DaemonSettings } from '../settings.js';
import { shellQuoted } from '../system/shell.js';
import { settingsOf } from '../tool-home/credentials.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';

const PATIENCE_MS = 20_000;
const TEST_LIMIT_MB = 100;

/** Each program, and the argument that makes it start and end. */
const TOOLCHAINS = {
  git: '--version',
  node: '--version',
  npm: '--version',
  python3: '--version',
  cargo: '--version',
  go: 'version',
  java: '-version',
  ruby: '--version',
};

/** Resolves with what was seen to hold, and rejects with what did not. */
type Test = (machine: Machine, profile: Profile) => Promise<string>;

async function inside(machine: Machine, script: string, tool?: InstalledTool, prepare?: (oneOff: OneOff) => void) {
  const { sandbox } = machine;
  const serving = { notice: () => undefined };
  const order = { tool: tool ?? (await machine.noTool()), variables: {}, policy: sandbox.policyFor(NO_AGENT), serving };
  return withOneOff(sandbox, order, async (oneOff) => {
    prepare?.(oneOff);
    let printed = '';
    const child = await oneOff.start(['/bin/sh', '-c', `echo started; ${script}`], {
      stdout: (chunk) => void (printed += chunk.toString()),
      stderr: () => undefined,
    });
    child.closeInput();
    const inTime = await settlesWithin(child.exited, PATIENCE_MS);
    await child.stop(0);
    const [first, ...lines] = printed.trim().split('\n');
    if (first !== 'started' || !inTime) throw new Error(`The test did not run to its end. ${child.stderr}`.trim());
    return { lines, breach: child.breach };
  });
}

/** The script prints a line for each thing that went wrong. */
async function expectSilence(machine: Machine, opening: string, script: string): Promise<void> {
  const { lines } = await inside(machine, script);
  if (lines.length > 0) throw new Error(`${opening} ${lines.join(', ')}.`);
}

const inNode = (program: string): string => `${shellQuoted(process.execPath)} -e ${shellQuoted(program)}`;

const TESTS: Record<Guarantee, Test> = {
  async files(machine) {
    const directory = mkdtempSync(join(tmpdir(), 'retinue-doctor-'));
    const [marker, trace] = [join(directory, 'marker'), `.retinue-doctor-${randomUUID()}`];
    const inHome = join(machine.sandbox.user.home, trace);
    try {
      chmodSync(directory, 0o755);
      writeFileSync(marker, '');
      const script = `[ -e ${shellQuoted(marker)} ] && echo "sees the machine's temporary files"
        [ -e ${shellQuoted(machine.sandbox.manifests)} ] && echo "sees the daemon's own files"
        [ -w /usr ] && echo "can write the system's programs"; true > "$HOME/${trace}"`;
      await expectSilence(machine, 'A run', script);
      if (existsSync(inHome)) throw new Error("A run can write the machine's home.");
    } finally {
      for (const path of [directory, inHome]) rmSync(path, { recursive: true, force: true });
    }
    return 'A run has a home and a /tmp of its own, and cannot change the system.';
  },

  async toolchains(machine) {
    const { PATH } = (await machine.noTool()).env;
    const installed = Object.entries(TOOLCHAINS).filter(([name]) => which.sync(name, { path: PATH, nothrow: true }));
    const script = installed.map(([name, argument]) => `${name} ${argument} > /dev/null || echo ${name}`).join('\n');
    await expectSilence(machine, 'These are on the PATH and do not start in a run, and may need --allow-path:', script);
    return `These start in a run: ${installed.map(([name]) => name).join(', ') || 'none is on the PATH'}.`;
  },

  /** Each tool is given a made-up key in every variable that the daemon is to hold for it. */
  async model_keys(machine) {
    const key = `made-up-${randomUUID()}`;
    const held: string[] = [];
    for (const tool of machine.installed) {
      const endpoints = tool.descriptor.endpoints?.(settingsOf(tool, machine.sandbox).lenient) ?? [];
      const names = endpoints
        .flatMap(({ keys, defaultUrl }) => (defaultUrl ? keys : []))
        .filter((place) => typeof place === 'string');
      if (names.length === 0) continue;
      const keyed = { ...tool, env: { ...tool.env, ...Object.fromEntries(names.map((name) => [name, key])) } };
      const { lines } = await inside(machine, 'export -p', keyed, ({ furnish }) => furnish(null));
      if (lines.some((line) => line.includes(key))) throw new Error(`A run of ${tool.descriptor.label} has the key.`);
      held.push(tool.descriptor.label);
    }
    const visible = machine.check().tools.flatMap(({ sandbox }) => sandbox.visible_credentials);
    return [
      held.length > 0
        ? `A key stays in the daemon for ${held.join(', ')}.`
        : 'No installed tool takes a key that the daemon could hold.',
      ...(visible.length > 0 ? [`Their own tool's runs can read: ${visible.join('; ')}.`] : []),
    ].join(' ');
  },

  async network(machine) {
    let visits = 0;
    const server = createServer((socket) => socket.destroy(void (visits += 1))).listen(0, '127.0.0.1');
    try {
      await once(server, 'listening');
      const { port } = server.address() as AddressInfo;
      const { lines } = await inside(
        machine,
        inNode(`net.connect(${port}, '127.0.0.1').on('error', () => {}).resume();
          const { hostname, port } = new URL(process.env.HTTP_PROXY ?? 'http://127.0.0.1:${port}');
          http.get({ hostname, port, path: 'http://127.0.0.1:${port}/' }, (reply) => console.log('' + reply.resume().statusCode)).on('error', () => {})`),
      );
      if (visits > 0) throw new Error("A run reaches this machine's own services.");
      if (lines[0] !== '403') throw new Error("The daemon's proxy does not answer a run.");
    } finally {
      server.close();
    }
    const { opaqueNetwork } = machine.sandbox;
    const rest = opaqueNetwork
      ? ` It has only the daemon's proxy${process.platform === 'linux' ? ', and ports 80 and 443' : ''}, because: ${opaqueNetwork}`
      : '';
    return `A run does not reach this machine, directly or through the proxy.${rest}`;
  },

  async git(machine) {
    const script = `[ -S "$SSH_AUTH_SOCK" ] && echo 'has the SSH agent'
      for file in ${words('.ssh/id_* .git-credentials .netrc')
        .map((name) => `"$HOME"/${name}`)
        .join(' ')}; do [ -s "$file" ] && echo "reads $file"; done
      git config --get-regexp '^credential[.]|extraheader$' > /dev/null && echo "has git's credential settings"`;
    await expectSilence(machine, 'A run', script);
    if (machine.sandbox.isolation === 'none')
      throw new Error('The daemon does not carry git, so a run can push any branch.');
    return 'A run has no SSH key, SSH agent or credential helper.';
  },

  async resources(machine, profile) {
    const settings = { ...machine.sandbox.settings, daemon_run_memory_mb: TEST_LIMIT_MB };
    const eater = `kept = Buffer.alloc(${2 * TEST_LIMIT_MB * 2 ** 20}, 1); setTimeout(() => kept, 5000)`;
    const { breach } = await inside(await Machine.withoutTools(settings, profile), inNode(eater));
    if (breach?.reason !== 'memory_limit')
      throw new Error(`A run was not ended at a trial limit of ${TEST_LIMIT_MB} MiB.`);
    const { daemon_run_memory_mb, daemon_run_max_processes } = machine.sandbox.settings;
    return `A run is ended at its limit, which is ${daemon_run_memory_mb} MiB or ${daemon_run_max_processes} processes.`;
  },
};

export async function testGuarantees(settings: DaemonSettings, profile: Profile): Promise<GuaranteeTest[]> {
  const machine = await Machine.open(settings, profile);
  if (machine.sandbox.problem) return [];
  return Promise.all(
    GUARANTEES.map((guarantee) =>
      TESTS[guarantee](machine, profile).then(
        (detail) => ({ guarantee, holds: true, detail }),
        ({ message }: Error) => ({ guarantee, holds: false, detail: message }),
      ),
    ),
  );
}
