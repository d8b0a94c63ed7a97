import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { packSkill } from '@retinue/formats';
import { ended, outcome, reached, refusal, run, Stack, start } from '@retinue/testing';

let stack, api, machine, member, host, hosted;

const markdown = (name, body = 'Body.') => `---\nname: ${name}\ndescription: About ${name}.\n---\n${body}\n`;
const zip = async (name, files = [], body) =>
  (await packSkill({ name, content: markdown(name, body), files })).toString('base64');
const inSkills = (command) => ({ shell: `cd ../../.runs/*/skills/.claude/skills && ${command}` });

function writeFolder(folder, name) {
  mkdirSync(join(folder, 'scripts'), { recursive: true });
  writeFileSync(join(folder, 'SKILL.md'), markdown(name));
  writeFileSync(join(folder, 'scripts/check.sh'), '#!/bin/sh\necho checked\n', { mode: 0o755 });
}

beforeAll(async () => {
  host = createServer((_, response) => response.end(hosted));
  await once(host.listen(0, '127.0.0.1'), 'listening');
  stack = await Stack.start({ env: { RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1' } });
  api = stack.owner.api;
  machine = await stack.startDaemon({ env: { CLAUDE_CONFIG_DIR: stack.standIns.directory } });
  member = await stack.addPerson();
});
afterAll(() => Promise.all([stack?.stop(), host.close()]));

describe('a skill', () => {
  it('has a name that is unique in the workspace, and files that stay inside it', async () => {
    const skill = await member.api.createSkill({ name: 'Release Notes', content: markdown('ignored') });
    const skill_id = skill.id;
    expect(skill).toMatchObject({
      name: 'Release Notes',
      description: 'About ignored.',
      created_by: member.id,
      files: [],
    });
    expect(await refusal(api.createSkill({ name: 'release notes' }))).toBe('skill_name_taken');

    for (const path of ['../out', '/etc/passwd', 'skill.md', 'a/../../out'])
      expect(await refusal(api.putSkillFile({ skill_id, path, content: 'x' }))).toBe('path');
    const file = await api.putSkillFile({ skill_id, path: 'references/style.md', content: 'First.' });
    await member.api.putSkillFile({ skill_id, path: 'references/style.md', content: 'Second.' });
    expect((await api.getSkill({ skill_id })).files).toMatchObject([{ id: file.id, content: 'Second.' }]);
    expect(await refusal(api.putSkillFile({ skill_id, path: 'references', content: 'a file where a folder is' }))).toBe(
      'skill',
    );

    await api.deleteSkillFile({ skill_id, file_id: file.id });
    expect(await api.getSkill({ skill_id })).toMatchObject({ files: [], hash: skill.hash });
  });

  it("keeps a description that was given until the front matter's changes, and is never blanked", async () => {
    const { id: skill_id } = await api.createSkill({
      name: 'described',
      description: 'Mine.',
      content: markdown('old'),
    });
    const describedAfter = async (content) => (await api.updateSkill({ skill_id, content })).description;

    expect([await describedAfter(markdown('old', 'Edited.')), await describedAfter(markdown('new'))]).toEqual([
      'Mine.',
      'About new.',
    ]);
    expect(await refusal(api.updateSkill({ skill_id, content: '\n' }))).toBe('content');
  });

  it("has its front matter's other keys as its config, until it is given one", async () => {
    const licensed = (license) => `---\nlicense: ${license}\n---\nBody.`;
    const { id: skill_id } = await api.createSkill({ name: 'licensed', content: licensed('MIT') });
    const configAfter = async (change) => (await api.updateSkill({ skill_id, ...change })).config;

    expect(await configAfter({ content: licensed('ISC') })).toEqual({ license: 'ISC' });
    expect(await configAfter({ config: { team: 'web' } })).toEqual({ team: 'web' });
    expect(await configAfter({ content: licensed('MIT') })).toEqual({ team: 'web' });
  });

  it('reaches a run with its bytes and run bits, outside the working directory, and only while enabled', async () => {
    const image = randomBytes(300);
    const files = [
      { path: 'check.sh', content: Buffer.from('#!/bin/sh\necho checked\n'), executable: true },
      { path: 'logo.png', content: image, executable: false },
    ];
    const { skill } = await api.importSkill({ file: await zip('Code Review', files) });
    const [twin, spare] = [
      await api.createSkill({ name: 'code_review', content: 'No front matter.' }),
      await api.createSkill({ name: 'spare' }),
    ];
    const agent = await stack.addAgent(machine, { skill_ids: [skill.id, twin.id] });
    await api.addAgentSkills({ agent_id: agent.id, skill_ids: [spare.id, twin.id] });
    await api.switchAgentSkill({ agent_id: agent.id, skill_id: spare.id, enabled: false });

    const readImage = `node -p "fs.readFileSync('code-review/logo.png', 'hex')"`;
    const task = await run(
      api,
      agent,
      inSkills('ls'),
      inSkills('code-review/check.sh'),
      inSkills(readImage),
      inSkills('grep name: */SKILL.md'),
    );
    expect(task.outputs.slice(0, 3)).toEqual([
      'code-review\ncode-review-retinue\n',
      'checked\n',
      `${image.toString('hex')}\n`,
    ]);
    expect(task.outputs[3].trim().split('\n').toSorted()).toEqual([
      'code-review-retinue/SKILL.md:name: code-review-retinue',
      'code-review/SKILL.md:name: code-review',
    ]);
    expect(task.receipt.skills).toEqual([skill, twin].map(({ name, hash }) => ({ name, hash })));
    expect(readdirSync(task.work_dir)).toEqual([]);
  });

  it('changes for the next run and not one in progress, and leaves every agent when deleted', async () => {
    const { id: skill_id } = await api.createSkill({ name: 'edited', content: 'version one' });
    const agent = await stack.addAgent(machine, { skill_ids: [skill_id] });
    const [gate, look] = [stack.standIns.gate(), inSkills('grep version edited/SKILL.md')];
    const running = await start(api, agent, gate, look);
    await reached(api, running, 'running');
    await api.updateSkill({ skill_id, content: 'version two' });
    gate.open();

    expect([(await outcome(api, running)).outputs, (await run(api, agent, look)).outputs]).toEqual([
      ['version one\n'],
      ['version two\n'],
    ]);
    await api.deleteSkill({ skill_id });
    expect((await api.getAgent({ agent_id: agent.id })).skills).toEqual([]);
    expect((await run(api, agent)).receipt.skills).toEqual([]);
  });

  it('fails its run, which is tried once more, if it cannot be downloaded', async () => {
    const { id, hash } = await api.createSkill({ name: 'lost' });
    await stack.sql('DELETE FROM agent_config.blobs WHERE hash = $1', [hash]);
    const first = await run(api, await stack.addAgent(machine, { skill_ids: [id] }));

    expect([first, await ended(api, { id: first.retry_task_id })]).toMatchObject([
      { failure_reason: 'skill_download_failed' },
      { attempt: 2 },
    ]);
  });

  it('may be nearly 32 MiB, from upload to run, and no more', async () => {
    const files = [1, 2, 3, 4].map((index) => ({
      path: `${index}.bin`,
      content: randomBytes(8 * 2 ** 20 - 10_000),
      executable: false,
    }));
    const { skill } = await api.importSkill({ file: await zip('large', files) });
    const task = await run(
      api,
      await stack.addAgent(machine, { skill_ids: [skill.id] }),
      inSkills(`node -p "fs.statSync('large/4.bin').size"`),
    );

    expect(task.outputs).toEqual([`${files[3].content.length}\n`]);
    expect(await refusal(api.putSkillFile({ skill_id: skill.id, path: 'more', content: 'x'.repeat(50_000) }))).toBe(
      'skill',
    );
  });
});

describe('an import', () => {
  it('fails on a taken name, or skips, renames, or for its creator overwrites in place', async () => {
    const name = randomUUID();
    const { skill } = await member.api.importSkill({
      file: await zip(name, [{ path: 'old.md', content: Buffer.from('old'), executable: false }]),
    });
    const agent = await stack.addAgent(machine, { skill_ids: [skill.id] });
    const again = async ({ api: theirs }, on_conflict) =>
      theirs.importSkill({ file: await zip(name, [], 'Newer.'), on_conflict });

    expect(await refusal(again(member))).toBe('skill_name_taken');
    expect(await again(member, 'skip')).toMatchObject({ status: 'skipped', existing_skill: { id: skill.id } });
    expect(await again(member, 'rename')).toMatchObject({ status: 'created', skill: { name: `${name}-2` } });
    expect(await refusal(again(stack.owner, 'overwrite'))).toBe('forbidden');
    expect(await again(member, 'overwrite')).toMatchObject({ status: 'updated', skill: { id: skill.id } });
    expect(await api.getSkill({ skill_id: skill.id })).toMatchObject({
      content: expect.stringContaining('Newer.'),
      files: [],
    });
    expect((await api.getAgent({ agent_id: agent.id })).skills).toMatchObject([{ id: skill.id }]);
  });

  it('from a URL is refreshed in place, and never shows its query', async () => {
    const url = `http://127.0.0.1:${host.address().port}/SKILL.md`;
    hosted = markdown('hosted', 'First.');
    const { skill } = await api.importSkill({ url: `${url}?signature=private` });
    hosted = markdown('renamed-upstream', 'Second.');

    expect(await api.refreshSkill({ skill_id: skill.id })).toMatchObject({
      id: skill.id,
      name: 'hosted',
      source_url: url,
      content: hosted,
    });
    expect(await refusal(api.refreshSkill({ skill_id: (await api.createSkill({ name: 'by hand' })).id }))).toBe(
      'skill_not_refreshable',
    );
  });

  it("from a runtime is a one-time copy, for the runtime's owner alone", async () => {
    writeFolder(join(stack.standIns.directory, 'skills', 'on-machine'), 'on-machine');
    const runtime_id = machine.runtime.id;
    await api.setRuntimeVisibility({ runtime_id, visibility: 'public' });
    expect((await api.listRuntimeSkills({ runtime_id })).items).toEqual([
      { name: 'on-machine', description: 'About on-machine.' },
    ]);

    expect(await refusal(member.api.importSkill({ runtime_id, runtime_skill: 'on-machine' }))).toBe('forbidden');
    expect(await refusal(api.importSkill({ runtime_id, runtime_skill: '../skills/on-machine' }))).toBe(
      'runtime_failed',
    );
    const { skill } = await api.importSkill({ runtime_id, runtime_skill: 'on-machine' });
    expect((await api.getSkill({ skill_id: skill.id })).files).toMatchObject([
      { path: 'scripts/check.sh', executable: true },
    ]);
  });

  it('from the CLI takes a folder, or a bare SKILL.md that is named after its folder', async () => {
    const [folder, bare] = [join(machine.home, 'from-folder'), join(machine.home, 'bare')];
    writeFolder(folder, 'from-folder');
    mkdirSync(bare);
    writeFileSync(join(bare, 'SKILL.md'), '\uFEFFNo front matter.\r\n');

    for (const path of [folder, join(bare, 'SKILL.md')])
      expect((await machine.cli(['skill', 'import', '--file', path])).json()).toMatchObject({ status: 'created' });
    expect((await machine.cli(['skill', 'files', 'get', 'from-folder', 'scripts/check.sh'])).stdout).toBe(
      '#!/bin/sh\necho checked',
    );
    const again = await machine.cli(['skill', 'import', '--file', folder]);
    expect([again.exitCode, again.json()]).toMatchObject([
      1,
      { status: 'conflict', existing_skill: { name: 'from-folder' } },
    ]);
    expect((await machine.cli(['skill', 'get', 'bare'])).json()).toMatchObject({ content: 'No front matter.\r\n' });
  });
});
