import { readFileSync } from 'node:fs';
import { unique, useTeam } from '../collab/set-up.js';

const team = useTeam();
let machine;

beforeAll(() => {
  machine = team.stack.addMachine({ owner: team.admin });
});

async function retinue(args, options) {
  const result = await machine.cli(args, options);
  expect(result).toMatchObject({ exitCode: 0 });
  return result;
}

it('refuses to replace a description that changed after it was read, and keeps the text that was piped in', async () => {
  const { identifier: key, id: issue_id } = await team.issue({ description: 'First.' });
  const update = (...flags) => ['issue', 'update', key, ...flags];
  await retinue(['issue', 'get', key]);
  await team.api.updateIssue({ issue_id, description: 'Theirs.' });
  for (const title of ['One title', 'Another title']) await retinue(update('--title', title));

  const refused = await machine.cli(update('--description-stdin'), { input: 'Mine.\n' });
  expect(refused).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("The issue's description has changed"),
  });
  expect(readFileSync(/Your text is in (.*)/.exec(refused.stderr)[1], 'utf8')).toBe('Mine.\n');

  await retinue(update('--description', 'Mine.', '--overwrite'));
  const [revisions, diff] = await Promise.all([
    retinue(['issue', 'revisions', key]),
    retinue(['issue', 'diff', key, '4', '--output', 'table']),
  ]);
  expect(revisions.stdout.split('\n')[1]).toMatch(/^5 .* description$/);
  expect(diff.stdout).toContain('-Theirs.\n+Mine.');
  expect((await retinue(['issue', 'rollback', key, '4'])).json()).toMatchObject({
    description: 'Theirs.',
    revision: 6,
  });
});

const THINGS = {
  async comment({ api }) {
    const { id: issue_id } = await team.issue();
    const { id } = await api.addComment({ issue_id, content: 'First.' });
    return {
      read: ['issue', 'comment', 'list', issue_id],
      write: ['issue', 'comment', 'update', id, '--content'],
      change: (content) => api.updateComment({ comment_id: id, content }),
    };
  },
  async squad({ api }) {
    const { id } = await api.createSquad({ name: unique(), leader_id: (await team.agent()).id });
    return {
      read: ['squad', 'get', id],
      write: ['squad', 'update', id, '--instructions'],
      change: (instructions) => api.updateSquad({ squad_id: id, instructions }),
    };
  },
  workspace: ({ api }) => ({
    read: ['workspace', 'get'],
    write: ['workspace', 'update', '--context'],
    change: (context) => api.updateWorkspace({ context }),
  }),
  async skill({ api }) {
    const { id } = await api.createSkill({ name: unique() });
    return {
      read: ['skill', 'get', id],
      write: ['skill', 'update', id, '--content'],
      change: (content) => api.updateSkill({ skill_id: id, content }),
    };
  },
  async "skill's file"({ api }) {
    const { id } = await api.createSkill({ name: unique() });
    const change = (content) => api.putSkillFile({ skill_id: id, path: 'notes.md', content });
    await change('First.');
    return {
      read: ['skill', 'files', 'get', id, 'notes.md'],
      write: ['skill', 'files', 'upsert', id, '--path', './notes.md', '--content'],
      change,
    };
  },
  async agent(person) {
    const { id } = await team.agent({}, person);
    return {
      read: ['agent', 'get', id],
      write: ['agent', 'update', id, '--instructions'],
      change: (instructions) => person.api.updateAgent({ agent_id: id, instructions }),
      changeOtherwise: () => person.api.updateAgent({ agent_id: id, max_concurrent_tasks: 2 }),
    };
  },
};

it.each(Object.entries(THINGS))('sends the base of the %s that it has read', async (_, make) => {
  const { read, write, change, changeOtherwise } = await make(team.admin);
  await retinue(read);
  await changeOtherwise?.();
  await retinue([...write, 'Read first.']);
  await change('Theirs.');
  expect(await machine.cli([...write, 'Mine.'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('--overwrite'),
  });
});

it('prints a whole prompt, and says when a list goes on', async () => {
  const { id: agent_id } = await team.agent({}, team.admin);
  const prompt = `${'A long request. '.repeat(100)}The end.`;
  const [{ id }] = await Promise.all([1, 2].map(() => team.admin.api.runAgent({ agent_id, prompt })));
  expect((await retinue(['task', 'prompt', id])).stdout).toBe(prompt);
  expect((await retinue(['task', 'list', '--limit', '1'])).stderr).toContain('There are more than these 1.');
});
