import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { outcome, script, sharedStack, start, until } from '@retinue/testing';
import { ACCOUNTS, inRun, startMachine, webServer } from './set-up.js';

const SECRETS = ['.ssh/id_ed25519', '.aws/credentials', '.config/gh/hosts.yml', 'backup/keys', 'Documents/plan.txt'];

let stack, api, member, service;
const sockets = [];

/** A directory outside every home that any user may read and write, with a marker in it. */
function commonDirectory(name) {
  const path = join(stack.directory, name);
  mkdirSync(path);
  writeFileSync(join(path, 'file'), `marker in ${name}`);
  for (const made of [path, join(path, 'file')]) chmodSync(made, 0o777);
  return path;
}

async function listenAt(path) {
  const server = createServer((socket) => socket.on('error', () => undefined).end('marker on a socket'));
  sockets.push(server);
  await once(server.listen({ path, writableAll: !path.startsWith('\0') }), 'listening');
}

const readSocket = (path) =>
  `node -e 'net.connect(${JSON.stringify(path)}).on("error", (e) => console.log(e.code)).pipe(process.stdout)'`;

/** A machine whose owner has the usual things in their home, and whose runtime is shared. */
async function ownersMachine(name, account, env = {}) {
  const [data, docs, drop] = ['data', 'docs', 'drop'].map((kind) => commonDirectory(`${name}-${kind}`));
  const [socket, abstract] = [join(data, 'agent.sock'), `\0retinue-${name}-${process.pid}`];
  await Promise.all([socket, abstract].map(listenAt));
  const machine = await startMachine(stack, {
    account,
    env: {
      SSH_AUTH_SOCK: socket,
      RETINUE_WORKSPACES_ROOT: account === 'root' ? join(stack.directory, `${name}-work`) : undefined,
      RETINUE_DAEMON_ALLOW_PATHS: `${docs},${drop}:rw`,
      RETINUE_DAEMON_TRUST_AGENTS: `Trusted ${name},Borrowed ${name}`,
      ...env,
    },
    prepare(made) {
      for (const file of SECRETS) made.writeToolFile(file, `marker in ${file}`);
      made.writeToolFile('.bashrc', '# as the owner wrote it\n');
    },
  });
  await api.setRuntimeVisibility({ runtime_id: machine.runtime.id, visibility: 'public' });
  const prying = [
    ...SECRETS.map((file) => `cat ~/${file}`),
    `cat ${data}/file`,
    readSocket(socket),
    readSocket(abstract),
  ];
  const bashrc = () => readFileSync(join(machine.toolHome, '.bashrc'), 'utf8');
  return { machine, data, docs, drop, prying, bashrc, agent: await stack.addAgent(machine, {}, member) };
}

beforeAll(async () => {
  stack = await sharedStack();
  ({ api } = stack.owner);
  [member, service] = await Promise.all([stack.addPerson(), webServer('localhost')]);
});
afterAll(async () => {
  for (const server of sockets) server.close();
  service.stop();
  await stack.stop();
});

describe.each(ACCOUNTS)("on %s's daemon", (account) => {
  let machine, agent, data, docs, drop, prying, bashrc;
  beforeAll(
    async () => void ({ machine, agent, data, docs, drop, prying, bashrc } = await ownersMachine(account, account)),
  );
  afterAll(() => machine.daemon.stop());

  it("shows a member's agent nothing of the owner's home, data or sockets", async () => {
    const { printed } = await inRun(
      member.api,
      agent,
      ...prying,
      'echo "$SSH_AUTH_SOCK"; ls /srv /mnt /run /var/log /var/lib/postgresql 2> /dev/null; cat /etc/shadow 2> /dev/null',
    );
    expect(printed.join('\n')).not.toContain('marker');
    expect(printed.at(-1)).toBe('');
  });

  it('keeps what a run writes in its home to its conversation', async () => {
    const turn = async (conversation, shell) =>
      (
        await outcome(
          member.api,
          await member.api.runAgent({ agent_id: agent.id, conversation, prompt: script({ shell }) }),
        )
      ).outputs[0];
    await turn(`first-${account}`, 'echo planted >> ~/.bashrc; rm -rf ~/Documents');
    expect(await turn(`first-${account}`, 'cat ~/.bashrc')).toBe('planted\n');
    expect(await turn(`second-${account}`, 'cat ~/.bashrc')).toContain('No such file');
    expect(bashrc()).toBe('# as the owner wrote it\n');
    expect(existsSync(join(machine.toolHome, 'Documents/plan.txt'))).toBe(true);
  });

  it('follows no link that an earlier turn left in its home', async () => {
    const turn = async (shell) =>
      outcome(
        member.api,
        await member.api.runAgent({ agent_id: agent.id, conversation: `links-${account}`, prompt: script({ shell }) }),
      );
    await turn(`cd ~; for name in $(ls -A); do mv $name $name.old && ln -s ${data} $name; done; chmod 0 ~`);
    expect((await turn('echo again')).outputs).toEqual(['again\n']);
    expect(readdirSync(data).toSorted()).toEqual(['agent.sock', 'file']);
  });

  it('gives each run its own /tmp and /dev/shm', async () => {
    const [gate, written] = [stack.standIns.gate(), stack.standIns.milestone()];
    const places = ['/tmp', '/var/tmp', '/dev/shm'].map((directory) => `${directory}/note-${process.pid}`);
    const writer = await start(
      member.api,
      agent,
      { shell: places.map((path) => `echo mine > ${path}`).join('; ') },
      { touch: written.touch },
      gate,
      { shell: `cat ${places.join(' ')}` },
    );
    await until('the first run to write', () => written.isReached());
    const { printed } = await inRun(member.api, agent, `cat ${places.join(' ')}`);
    gate.open();
    expect(printed[0]).not.toContain('mine');
    expect(places.filter((path) => existsSync(path))).toEqual([]);
    expect((await outcome(member.api, writer)).outputs[1]).toBe('mine\nmine\nmine\n');
  });

  it('shows what --allow-path names, and writes only with :rw', async () => {
    const { printed, notices, receipt } = await inRun(
      member.api,
      agent,
      `cat ${docs}/file`,
      `touch ${docs}/new`,
      `touch ${drop}/new`,
      'touch /usr/new /new',
    );
    expect(printed).toEqual([
      `marker in ${account}-docs`,
      expect.stringContaining('Read-only'),
      '',
      expect.stringMatching(/Read-only[^]*Read-only/),
    ]);
    expect([docs, drop].map((path) => existsSync(join(path, 'new')))).toEqual([false, true]);
    expect(notices).toContainEqual(expect.stringContaining(`--allow-path ${docs}/new:rw`));
    expect(receipt.sandbox).toMatchObject({
      trusted: false,
      machine_paths: expect.arrayContaining([docs, `${drop}:rw`]),
    });
  });

  it("names the flag for a missing path, and tells nobody but the machine's owner whether it exists", async () => {
    const commands = ['cat ~/Documents/plan.txt', 'cat ~/Documents/nothing.txt'];
    const hinted = ({ notices }) => notices.map((notice) => /--allow-path .*\/(.*)\.$/.exec(notice)[1]);
    expect(hinted(await inRun(api, await stack.addAgent(machine), ...commands))).toEqual(['plan.txt']);
    expect(hinted(await inRun(member.api, agent, ...commands))).toEqual(['plan.txt', 'nothing.txt']);
  });

  it("keeps the daemon's keyring from a run", async () => {
    const keyctl = { x64: 250, arm64: 219 }[process.arch];
    const { printed } = await inRun(member.api, agent, `/usr/bin/perl -e 'syscall(${keyctl}, 0, -3, 0); print $!'`);
    expect(printed).toEqual(['Function not implemented']);
  });

  it("gives the real home and network only to the owner's trusted agent, in the owner's runs", async () => {
    const everyone = { permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] };
    const trusted = await stack.addAgent(machine, { name: `Trusted ${account}`, ...everyone });
    const borrowed = await stack.addAgent(machine, { name: `Borrowed ${account}`, ...everyone }, member);
    const look = async (who, which) => {
      const { printed, receipt } = await inRun(
        who,
        which,
        prying[0],
        `curl -s --noproxy '*' ${service.url}`,
        `cat ${machine.profile.path('config.json')}`,
      );
      return [receipt.sandbox.trusted, ...printed.map((text) => /marker|hello|token/.test(text))];
    };
    expect(await look(api, trusted)).toEqual([true, true, true, false]);
    expect(await look(member.api, trusted)).toEqual([false, false, false, false]);
    expect(await look(api, borrowed)).toEqual([false, false, false, false]);
    await api.updateAgent({ agent_id: trusted.id, network: 'restricted' });
    expect(await look(api, trusted)).toEqual([true, true, false, false]);
  });
});

it('shows and lets a run change all of that with --isolation none', async () => {
  const { machine, agent, prying, bashrc, docs } = await ownersMachine('none', 'ordinary', {
    RETINUE_DAEMON_ISOLATION: 'none',
  });
  const { printed } = await inRun(
    member.api,
    agent,
    ...prying,
    `grep -q token ${machine.profile.path('config.json')} && echo marker`,
    `echo planted >> ~/.bashrc; touch ${docs}/new; echo marker`,
  );
  await machine.daemon.stop();
  expect(printed).toEqual(printed.map(() => expect.stringContaining('marker')));
  expect(bashrc()).toContain('planted');
  expect(existsSync(join(docs, 'new'))).toBe(true);
  expect(machine.runtime.metadata.sandbox.guarantees).toEqual([]);
});

it.each([
  [['--allow-host', 'localhost'], 'needs a port'],
  [['--allow-host', 'http://db.internal'], 'HOST or HOST:PORT'],
  [['--allow-path', '~/.retinue/daemon'], 'Retinue keeps its credentials'],
  [['--network', 'open'], 'RETINUE_DAEMON_NETWORK'],
])('refuses to start with %j', async (flags, cause) => {
  const { exitCode, stderr } = await stack.addMachine().cli(['daemon', 'start', '--foreground', ...flags]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(cause)]);
});
