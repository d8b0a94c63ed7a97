import { execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findProgram } from '@retinue/system-packages';
import { outcome, script, sharedStack, until } from '@retinue/testing';
import { Forge, PASSWORD } from './forge.js';
import { ACCOUNTS, startMachine } from './set-up.js';

const oidOf = (content) => createHash('sha256').update(content).digest('hex');
const pointerTo = (content) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oidOf(content)}\nsize ${content.length}\n`;
const LFS_FILES = { '.gitattributes': '*.bin filter=lfs -text\n', 'logo.bin': pointerTo('logo') };
const COMMIT = 'git commit -q --allow-empty -m Mine';
const containing = expect.stringContaining;

let stack, api, forge, disk;

beforeAll(async () => {
  stack = await sharedStack();
  ({ api } = stack.owner);
  forge = await new Forge(stack.directory).start();
  disk = join(stack.directory, 'disk');
  for (const name of ['own', 'read', 'write']) mkdirSync(join(disk, name), { recursive: true });
});
afterAll(async () => {
  forge?.stop();
  await stack?.stop();
});

/** Its owner has an SSH key and a stored password for the forge, and signs commits. */
function startLaptop({ env = {}, ...options }) {
  return startMachine(stack, {
    ...options,
    env: { RETINUE_DAEMON_ALLOW_PATHS: `${disk}/read,${disk}/write:rw`, ...env },
    prepare(machine) {
      machine.installTool('git-lfs', findProgram('git-lfs').path);
      machine.installTool('basename', '/usr/bin/basename');
      machine.writeToolFile('.ssh/key', forge.key);
      chmodSync(join(machine.toolHome, '.ssh/key'), 0o600);
      machine.writeToolFile('.ssh/known_hosts', forge.knownHosts);
      machine.writeToolFile('.git-credentials', `${forge.http.replace('//', `//owner:${PASSWORD}@`)}\n`);
      machine.writeToolFile('.config/git/ignore', '*.local\n');
      machine.writeToolFile(
        '.gitconfig',
        `[user]\nname = "Olga \\"O\\" Owner"\nemail = olga@example.com\n[credential]\nhelper = store\n[pull]\nrebase
        [filter "lfs"]\nprocess = git-lfs filter-process
        [commit]\ngpgSign = ${!env.RETINUE_DAEMON_ISOLATION}\n[http "https://example.com/"]\nextraHeader = Token: ${PASSWORD}\n`,
      );
      machine.env.GIT_SSH_COMMAND = forge.sshCommand(machine.toolHome);
      machine.env.RETINUE_DAEMON_PASS_ENV += ',GIT_SSH_COMMAND';
    },
  });
}

/** A repository with an LFS file, and a submodule that has one of its own, both at relative addresses. */
async function addShop(base) {
  const group = randomUUID();
  const icons = forge.create(`${group}/icons.git`, { v: 'icons' });
  const library = forge.create(`${group}/library.git`, { v: 'library' }, { icons: { ...icons, url: '../icons.git' } });
  const shop = forge.create(
    `${group}/shop.git`,
    { v: 'shop', ...LFS_FILES },
    { library: { ...library, url: '../library.git' } },
  );
  forge.largeFiles.set(`${shop.name} ${oidOf('logo')}`, 'logo');
  const url = base + shop.name;
  return { ...shop, group, library, url, id: (await api.addRepository({ url })).id };
}

async function attempt(agent, fields, ...commands) {
  const prompt = script(...commands.map((shell) => ({ shell: `{ ${shell}; } 2>&1` })));
  const client = fields.as ?? api;
  const task = await outcome(client, await client.runAgent({ agent_id: agent.id, prompt, ...fields, as: undefined }));
  const notices = task.messages.flatMap(({ type, content }) => (type === 'error' ? [content] : []));
  return { ...task, printed: task.outputs.map((output) => output.trim()), notices };
}

async function runIn(agent, fields, ...commands) {
  const task = await attempt(agent, fields, ...commands);
  if (task.status !== 'completed') throw new Error(`The run ended as ${task.failure_reason}: ${task.error}`);
  return task;
}

/** A key that was printed would be masked, so it is only looked for. */
const LOOK_FOR_CREDENTIALS = `grep -rl 'OPENSSH PRIVATE' ~/.ssh | sed 's/.*/has-the-key/'; cat ~/.git-credentials
  git config --list; env; grep -rs marker .git`;

describe.each(ACCOUNTS)("on %s's daemon", (account) => {
  let machine, agent;
  beforeAll(async () => {
    machine = await startLaptop({ account, env: { RETINUE_DAEMON_ALLOW_PUSHES: 'release/*,refs/tags/v*' } });
    agent = await stack.addAgent(machine, { network: account === 'root' ? 'internet' : 'restricted' });
  });
  afterAll(() => machine.daemon.stop());

  /** Moves a repository of the forge to a folder of the disk, as the tools' user's own. */
  async function addOnDisk(folder) {
    const shop = await addShop(`${disk}/${folder}/`);
    renameSync(dirname(shop.path), dirname(shop.url));
    const stored = join(shop.url, 'lfs/objects', oidOf('logo').replace(/^(..)(..)/, '$1/$2/$1$2'));
    mkdirSync(dirname(stored), { recursive: true });
    writeFileSync(stored, 'logo');
    const { uid, gid } = statSync(join(machine.toolHome, '.gitconfig'));
    execFileSync('chown', ['-R', `${uid}:${gid}`, dirname(shop.url)]);
    return shop;
  }

  it.each(['SSH', 'HTTP', 'the disk'])(
    'carries git, submodules and LFS over %s, and lets no credential in',
    async (way) => {
      const shop = await (way === 'the disk'
        ? addOnDisk('own')
        : addShop(way === 'SSH' ? forge.ssh : `${forge.http}/`));
      const { printed, branch_name, notices, work_dir } = await runIn(
        agent,
        { repository_url: shop.url },
        'cat logo.bin; git -C . remote -v | head -1 | sed "s/^origin.//; s/ (fetch)//"',
        'git submodule -q update --init --recursive && cat library/v library/icons/v',
        `printf photo > photo.bin && echo > notes.local && git add -A && ${COMMIT} && git push -q; git status --porcelain; git show --name-only --format=%an`,
        `git clone -q ${shop.url} /tmp/copy && cd /tmp/copy && git pull -q origin "$(git -C "$OLDPWD" branch --show-current)" && cat photo.bin`,
        'git ls-remote --heads origin',
        'git push origin HEAD:main; echo $?',
        LOOK_FOR_CREDENTIALS,
      );

      const head = readFileSync(join(work_dir, '.git/refs/heads', branch_name), 'utf8').trim();
      expect(printed.slice(0, 3)).toEqual([
        `logo${shop.url}`,
        'libraryicons',
        expect.stringMatching(/Olga "O" Owner\s+photo.bin$/),
      ]);
      expect(printed.slice(3, 5)).toEqual([
        'photo',
        `${head}\trefs/heads/${branch_name}\n${shop.commit}\trefs/heads/main`,
      ]);
      expect(printed[5]).toMatch(/refused a push to main.*--allow-push main[^]*\n[1-9]$/);
      expect(notices).toContainEqual(containing('--allow-push main'));
      expect(printed[6]).toContain('pull.rebase=true');
      for (const secret of ['has-the-key', PASSWORD, 'GIT_SSH_COMMAND', 'helper='])
        expect(printed[6]).not.toContain(secret);
    },
  );

  it("serves a repository on the disk to another's agent only as --allow-path says, and confines its hooks", async () => {
    await api.setRuntimeVisibility({ runtime_id: machine.runtime.id, visibility: 'public' });
    const guest = await stack.addPerson();
    const theirs = await stack.addAgent(machine, {}, guest);
    const [own, read, write] = [await addOnDisk('own'), await addOnDisk('read'), await addOnDisk('write')];
    const flag = containing(`--allow-path ${own.url}.`);
    expect(await attempt(theirs, { as: guest.api, repository_url: own.url })).toMatchObject({
      failure_reason: 'checkout_failed',
      error: flag,
    });

    const hook = `${write.url}/hooks/post-receive`;
    const { printed } = await runIn(
      theirs,
      { as: guest.api, repository_url: write.url },
      `retinue repo checkout ${own.url}`,
      `git clone ${own.url} /tmp/own`,
      `cd "$(retinue repo checkout ${read.url})" && cat logo.bin && ${COMMIT} && git push`,
      `node -e "fs.writeFileSync('${hook}', '#!/bin/sh\\necho hook ran; cat ${machine.toolHome}/.ssh/key', { mode: 0o755 })"`,
      `printf photo > photo.bin && git add photo.bin && ${COMMIT} && git push; echo $?`,
    );
    expect(printed.slice(0, 3)).toEqual([flag, flag, expect.stringMatching(/^logo[^]*--allow-path \S+:rw/)]);
    expect(printed[4]).toMatch(/hook ran[^]*No such file[^]*\n0$/);
  });

  if (account !== 'ordinary') return;

  it('pushes its own branch by force, and what --allow-push names, and nothing else', async () => {
    const shop = await addShop(`${forge.http}/`);
    const { printed, branch_name } = await runIn(
      agent,
      { repository_url: shop.url },
      `node -e "fs.writeFileSync('large', crypto.randomBytes(3e6))"; git add large; ${COMMIT}; git push origin HEAD HEAD:main`,
      'git tag other; git push origin other',
      'git push -q; git commit -q --amend -m Again; git push -q; git push -qf; echo $?',
      'git push origin ":$(git branch --show-current)"',
      'git tag v1; git push -q origin v1 HEAD:refs/heads/release/1; echo $?',
      'git push -o merge_request.auto_merge origin HEAD:refs/heads/release/2',
      `printf secret > secret.bin; git add secret.bin; ${COMMIT}; git push origin HEAD:main`,
    );

    expect(printed).toEqual(
      [
        /--allow-push main/,
        /--allow-push refs\/tags\/other/,
        /non-fast-forward[^]*\n0$/,
        /refused to delete.*--allow-push/,
        /^0$/,
        /refused the push option/,
        /--allow-push main/,
      ].map(expect.stringMatching),
    );
    expect(shop.git('for-each-ref', '--format=%(refname:short) %(subject)').split('\n')).toEqual([
      `${branch_name} Again`,
      'main First',
      'release/1 Again',
      'v1 Again',
    ]);
    expect(forge.largeFiles.has(`${shop.name} ${oidOf('secret')}`)).toBe(false);
  });

  it("passes on the remote's refusal, and shows no other conversation what it did not take", async () => {
    const shop = await addShop(forge.ssh);
    const fields = { repository_url: shop.url };
    shop.hook('pre-receive', 'echo The forge is frozen.; exit 1');
    const { printed } = await runIn(agent, fields, `${COMMIT}; git rev-parse HEAD`, 'git push; echo $?');
    expect(printed[1]).toMatch(
      /remote: The forge is frozen\.[^]*remote rejected.*\(pre-receive hook declined\)[^]*\n1$/,
    );

    shop.git('update-ref', 'refs/pull/7/head', shop.git('commit-tree', '-m', 'Proposed', 'HEAD^{tree}'));
    const other = await runIn(
      agent,
      fields,
      `git fetch -q origin ${printed[0]}; git cat-file -t ${printed[0]}`,
      'git fetch -q origin pull/7/head && git log -1 --format=%s FETCH_HEAD',
      `git clone -q --depth 1 --filter=blob:none ${shop.url.replace(/\.git$/, '')} /tmp/thin && cat /tmp/thin/v`,
    );
    expect(other.printed).toEqual([expect.stringMatching(/remote error[^]*could not get object/), 'Proposed', 'shop']);
  });

  it('carries no submodule that a run made up, and no repository that the workspace lacks', async () => {
    const shop = await addShop(`${forge.http}/`);
    const secret = forge.create(`${shop.group}/shop2.git`, { v: 'private' });
    const secretUrl = `${forge.http}/${secret.name}`;
    const conversation = randomUUID();
    const { printed } = await runIn(
      agent,
      { repository_url: shop.url, conversation },
      `git config -f .gitmodules submodule.x.url ../shop2.git; git commit -qam More; git push -q && git fetch -q && echo pushed`,
      'git push origin HEAD:refs/heads/release/1',
      `git ls-remote ${secretUrl}`,
    );
    expect(printed).toEqual([
      containing('pushed'),
      containing(`adds the submodule ${secretUrl}`),
      containing('unable to access'),
    ]);

    await api.addRepository({ url: secretUrl });
    await api.removeRepository({ repository_id: shop.id });
    const later = await runIn(agent, { conversation }, `git ls-remote ${secretUrl} main`, 'git fetch');
    expect(later.printed).toEqual([containing(secret.commit), containing('unable to access')]);
  });

  it('takes a change to the repositories during a run', async () => {
    const [removed, gate, ready] = [await addShop(forge.ssh), stack.standIns.gate(), stack.standIns.milestone()];
    const added = `${forge.ssh}${forge.create(`${removed.group}/added.git`, { v: 'added' }).name}`;
    const running = runIn(
      agent,
      { repository_url: removed.url },
      `touch ${ready.touch}; until test -e ${gate.gate}; do sleep 0.05; done`,
      `cd "$(retinue repo checkout ${added})" && ${COMMIT} && git push -q && echo pushed`,
      'git fetch',
    );
    await until('the run', ready.isReached);
    await api.addRepository({ url: added });
    await api.removeRepository({ repository_id: removed.id });
    gate.open();
    expect((await running).printed).toEqual(['', containing('pushed'), containing('retinue repo add')]);
  });

  it("leaves other public repositories direct, and outlasts an agent's variables and an empty environment", async () => {
    const shop = await addShop(`${forge.publicHttp}/`);
    const others = ['shop-admin', 'shop2'].map((name) => forge.create(`${shop.group}/${name}.git`, { v: name }));
    const custom_env = {
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: 'a.b',
      GIT_CONFIG_VALUE_0: 'c',
    };
    const { printed } = await runIn(
      await stack.addAgent(machine, { custom_env }),
      { repository_url: shop.url },
      ...others.map(({ name }) => `cd /tmp && git clone -q ${forge.publicHttp}/${name} && cat ${name.slice(37, -4)}/v`),
      `${COMMIT}; git push origin HEAD:main`,
      'env -i HOME="$HOME" PATH="$PATH" git push origin HEAD:main',
    );
    expect(printed).toEqual([
      'shop-admin',
      containing('shop2'),
      containing('--allow-push'),
      containing('--allow-push'),
    ]);
  });

  it("uses the LFS server that the repository's own .lfsconfig names", async () => {
    const store = `${randomUUID()}.git`;
    const settings = { '.lfsconfig': `[lfs]\nurl = ${forge.http}/${store}/info/lfs\n` };
    const url = forge.ssh + forge.create(`${randomUUID()}.git`, { ...LFS_FILES, ...settings }).name;
    forge.largeFiles.set(`${store} ${oidOf('logo')}`, 'logo');
    await api.addRepository({ url });
    const push = `printf photo > photo.bin; git add photo.bin; ${COMMIT}; git push -q`;
    expect((await runIn(agent, { repository_url: url }, 'cat logo.bin', push)).printed[0]).toBe('logo');
    expect(forge.largeFiles.has(`${store} ${oidOf('photo')}`)).toBe(true);
  });
});

it("carries a trusted agent's git too, and leaves its owner's settings alone", async () => {
  const machine = await startLaptop({ account: 'ordinary', env: { RETINUE_DAEMON_TRUST_AGENTS: 'Trusted' } });
  const [shop, settings] = [await addShop(forge.ssh), join(machine.toolHome, '.gitconfig')];
  const before = readFileSync(settings, 'utf8');
  const { printed, branch_name } = await runIn(
    await stack.addAgent(machine, { name: 'Trusted' }),
    { repository_url: shop.url },
    `${COMMIT} --no-gpg-sign && git push -q; git push origin HEAD:main`,
    'git config credential.helper',
  );
  expect(printed).toEqual([containing('--allow-push main'), 'store']);
  expect(shop.git('log', '-1', '--format=%s', branch_name)).toBe('Mine');
  expect(readFileSync(settings, 'utf8')).toBe(before);
  await machine.daemon.stop();
});

it('holds none of this with --isolation none', async () => {
  const machine = await startLaptop({ account: 'ordinary', env: { RETINUE_DAEMON_ISOLATION: 'none' } });
  const shop = await addShop(forge.ssh);
  const { printed } = await runIn(
    await stack.addAgent(machine),
    { repository_url: shop.url },
    `cat logo.bin; ${COMMIT}; git push -q origin HEAD:main`,
    LOOK_FOR_CREDENTIALS,
  );
  expect(printed).toEqual([containing('logo'), containing('has-the-key')]);
  expect(printed[1]).toContain(PASSWORD);
  expect(shop.git('log', '-1', '--format=%s', 'main')).toBe('Mine');
});
