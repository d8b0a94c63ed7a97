import { allPages } from '@retinue/client';
import { fieldsOf, OPERATIONS } from '@retinue/contracts';
import { refusal } from '@retinue/testing';
import { collectUnusedBlobs } from '../../services/agent-config/src/skills/skills.queries.js';
import { to, unique, useTeam } from './set-up.js';

const team = useTeam();

const newSkill = async (api, content) => ({ skill_id: (await api.createSkill({ name: unique(), content })).id });
const fileOf = ({ files }) => files.find(({ path }) => path === 'notes.md');

/** Each edit of long text: how its thing is made with a first text, what holds the text in a request, and where it is read. */
const EDITS = {
  updateAgent: {
    noun: 'Agent',
    make: async (_, instructions) => ({ agent_id: (await team.agent({ instructions }, team.admin)).id }),
    field: 'instructions',
  },
  updateIssue: {
    noun: 'Issue',
    make: async (api, description) => ({ issue_id: (await api.createIssue({ title: 'Login', description })).id }),
    field: 'description',
  },
  updateComment: {
    noun: 'Comment',
    make: async (api, content) => ({
      comment_id: (await api.addComment({ issue_id: (await team.issue()).id, content })).id,
    }),
    field: 'content',
  },
  updateSquad: {
    noun: 'Squad',
    make: async (api, instructions) => ({
      squad_id: (await api.createSquad({ name: 'Core', leader_id: (await team.agent()).id, instructions })).id,
    }),
    field: 'instructions',
  },
  updateWorkspace: {
    noun: 'Workspace',
    make: (api, context) => api.updateWorkspace({ context }).then(() => ({})),
    field: 'context',
  },
  updateDraft: {
    noun: 'Draft',
    make: async (api, instructions) => ({
      draft_id: (await api.createDraft({ runtime_id: team.runtime.id, draft: { instructions } })).id,
    }),
    field: 'instructions',
    write: (instructions) => ({ draft: { instructions } }),
    read: ({ draft }) => draft.instructions,
  },
  updateSkill: {
    noun: 'Skill',
    make: newSkill,
    field: 'files/SKILL.md',
    write: (content) => ({ content }),
    read: ({ content }) => content,
  },
  putSkillFile: {
    noun: 'Skill',
    async make(api, content) {
      const skill = await newSkill(api, 'Review.');
      await api.putSkillFile({ ...skill, path: 'notes.md', content });
      return skill;
    },
    field: 'files/notes.md',
    write: (content) => ({ path: 'notes.md', content }),
    read: (skill) => fileOf(skill).content,
  },
};

/** These take long text, and replace none that a person could have been editing. */
const NOT_EDITS = {
  applyAgents: 'It is refused with `plan_stale` if anything has changed since its plan.',
  planAgents: 'It changes nothing.',
  previewComment: 'It changes nothing.',
  readEnvFile: 'It changes nothing.',
  importAgent: 'It makes a new agent.',
  finishConnection: 'Its text is an address that a provider made.',
  finishProviderSignIn: 'Its text is a query that a provider made.',
};

const LONGEST_LINE = 4_000;

function isLongText({ kind, of, message, schema }) {
  if (kind === 'list') return isLongText(of);
  if (kind === 'message') return [...fieldsOf(message).values()].some(({ type }) => isLongText(type));
  return (
    kind === 'text' &&
    !schema.format &&
    !schema.enum &&
    !schema.pattern &&
    (schema.maxLength ?? Infinity) > LONGEST_LINE
  );
}

it('has a case below for every operation that replaces long text', () => {
  const writers = OPERATIONS.filter(
    ({ method, creates, input }) => method !== 'GET' && !creates && isLongText({ kind: 'message', message: input }),
  );
  expect(writers.map(({ name }) => name).toSorted()).toEqual(Object.keys({ ...EDITS, ...NOT_EDITS }).toSorted());
  for (const { name, errors } of writers.filter((writer) => writer.name in EDITS))
    expect([name, errors]).toEqual([name, expect.arrayContaining(['revision_stale'])]);
});

describe.each(Object.entries(EDITS))('%s', (name, { noun, make, field, ...shape }) => {
  const { write = (text) => ({ [field]: text }), read = (thing) => thing[field] } = shape;
  const revisions = noun === 'Agent' ? 'Revisions' : `${noun}Revisions`;

  async function open() {
    const { api } = team.admin;
    const ref = await make(api, 'First.');
    const get = () => api[`get${noun}`](ref);
    const edit = (text, base_revision) => api[name]({ ...ref, ...write(text), base_revision });
    return { api, ref, edit, base: (await get()).revision, text: async () => read(await get()) };
  }

  it('takes one of the edits that race from the same revision, and refuses the others', async () => {
    const { edit, base, text } = await open();
    const texts = ['One.', 'Two.', 'Three.'];
    const results = await Promise.all(texts.map((each) => refusal(edit(each, base))));
    expect(results.filter((result) => result === 'revision_stale')).toHaveLength(2);
    expect(await text()).toBe(texts[results.findIndex((result) => result !== 'revision_stale')]);
    expect(await refusal(edit('From the future.', base + 2))).toBe('revision_stale');
  });

  it('keeps what an edit without a base replaces, to be seen and restored', async () => {
    const { api, ref, edit, base, text } = await open();
    await edit('Second.');
    await edit('Third.');
    expect((await api[`list${revisions}`]({ ...ref, limit: 2 })).items).toMatchObject([
      { revision: base + 2, changed: [field], author_id: team.admin.id },
      { revision: base + 1, changed: [field] },
    ]);
    expect((await api[`diff${revisions}`]({ ...ref, revision: base, to: base + 1 })).changes).toEqual([
      { field, before: 'First.', after: 'Second.' },
    ]);
    expect(await refusal(api[`rollBack${noun}`]({ ...ref, revision: base + 3 }))).toBe('revision_not_found');
    expect((await api[`rollBack${noun}`]({ ...ref, revision: base })).revision).toBe(base + 3);
    expect(await text()).toBe('First.');
  });
});

describe('an issue', () => {
  it('merges edits to different fields, and takes the same edit twice', async () => {
    const { id: issue_id, revision: base_revision } = await team.issue({ description: 'Steps.' });
    await team.bo.api.updateIssue({ issue_id, title: 'Fix the sign-in', status: 'blocked', base_revision });
    const edit = () => team.api.updateIssue({ issue_id, description: 'More steps.', base_revision });
    await edit();
    expect(await edit()).toMatchObject({ title: 'Fix the sign-in', description: 'More steps.', revision: 3 });
    await expect(
      team.api.updateIssue({ issue_id, title: 'Mine', priority: 'high', base_revision }),
    ).rejects.toMatchObject({
      code: 'revision_stale',
      message: "The issue's title has changed meanwhile: it is at revision 3.",
    });
    expect((await team.api.getIssue({ issue_id })).priority).toBe('none');
  });

  it('loses nothing to a run that overwrites it', async () => {
    const agent = await team.agent();
    const run = await team.take(await team.issue(to(agent)));
    const { id: issue_id } = await team.issue({ description: 'A day of notes.' }, team.bo);
    await run.api.updateIssue({ issue_id, title: 'Oops', description: '' });

    const revisions = await allPages(({ cursor }) => team.bo.api.listIssueRevisions({ issue_id, cursor, limit: 1 }));
    expect(revisions).toMatchObject([
      { revision: 2, changed: ['description', 'title'], author_id: agent.id, author_name: agent.name },
      { revision: 1, changed: [], author_id: team.bo.id },
    ]);
    expect(await refusal(team.bo.api.rollBackIssue({ issue_id, revision: 1, base_revision: 1 }))).toBe(
      'revision_stale',
    );
    expect(await team.bo.api.rollBackIssue({ issue_id, revision: 1, base_revision: 2 })).toMatchObject({
      title: 'Fix the login',
      description: 'A day of notes.',
    });
  });
});

it('erases earlier text with its comment or its issue', async () => {
  const issue = await team.issue({ description: 'Regretted.' });
  const { id: comment_id } = await team.comment(issue, 'Regretted.');
  await team.api.updateComment({ comment_id, content: 'Better.' });
  await team.api.updateIssue({ issue_id: issue.id, description: 'Better.' });
  const kept = (table, id) => team.stack.sql(`SELECT replaced FROM collab.${table} WHERE subject_id = $1`, [id]);
  const both = async () => [await kept('comment_revisions', comment_id), await kept('issue_revisions', issue.id)];
  const regretted = [{ replaced: 'Regretted.' }];
  expect(await both()).toEqual([regretted, regretted]);
  await team.api.deleteComment({ comment_id });
  expect(await both()).toEqual([[], regretted]);
  await team.api.deleteIssue({ issue_id: issue.id });
  expect(await both()).toEqual([[], []]);
});

describe("a skill's file", () => {
  async function skillWithNotes() {
    const skill = await newSkill(team.api, 'Review.');
    const file = await team.api.putSkillFile({
      ...skill,
      path: 'references/style.md',
      content: 'Kept.',
      executable: true,
    });
    return { skill, file, files: async () => (await team.api.getSkill(skill)).files };
  }

  it.each(['./references/style.md', 'references\\style.md', 'references//style.md', 'references/./style.md'])(
    'is not emptied by a new file named %s',
    async (path) => {
      const { skill, files } = await skillWithNotes();
      expect(await refusal(team.api.putSkillFile({ ...skill, path, content: '', only_new: true }))).toBe('file_exists');
      expect(await files()).toMatchObject([{ path: 'references/style.md', content: 'Kept.' }]);
    },
  );

  it('is edited beside another, and is neither deleted nor brought back unseen', async () => {
    const { skill, file, files } = await skillWithNotes();
    const base = { ...skill, base_revision: file.revision };
    await team.api.putSkillFile({ ...base, path: 'other.md', content: 'Other.' });
    const { revision } = await team.api.putSkillFile({ ...base, path: file.path, content: 'Newer.' });
    expect(await refusal(team.api.deleteSkillFile({ ...base, file_id: file.id }))).toBe('revision_stale');
    await team.api.deleteSkillFile({ ...skill, file_id: file.id, base_revision: revision });
    const late = team.api.putSkillFile({ ...skill, path: file.path, content: 'Late.', base_revision: revision });
    expect(await refusal(late)).toBe('revision_stale');

    await team.api.rollBackSkill({ ...skill, revision: file.revision });
    expect(await files()).toMatchObject([{ path: file.path, content: 'Kept.', executable: true }]);
  });

  it('is not collected while a revision holds it', async () => {
    const { skill, files } = await skillWithNotes();
    const content = unique();
    const file = await team.api.putSkillFile({ ...skill, path: 'a.md', content });
    await team.api.deleteSkillFile({ ...skill, file_id: file.id });
    const query = (statement) => team.stack.sql(`SET LOCAL search_path = agent_config; ${statement}`);
    await query(`UPDATE blobs SET unused_since = now() - interval '1 day' WHERE content = '${content}'`);
    await collectUnusedBlobs({ query });
    await team.api.rollBackSkill({ ...skill, revision: file.revision });
    expect((await files())[0]).toMatchObject({ path: 'a.md', content });
  });

  it('is described in a diff if it is binary', async () => {
    const { skill, file } = await skillWithNotes();
    await team.api.putSkillFile({ ...skill, path: 'logo.png', data: 'AAEC' });
    expect((await team.api.diffSkillRevisions({ ...skill, revision: file.revision })).changes).toEqual([
      { field: 'files/logo.png', before: null, after: { hash: expect.any(String), executable: false, size: 3 } },
    ]);
  });
});

it('gives the whole prompt of a one-off run, and none that was made from an issue', async () => {
  const agent = await team.agent();
  const prompt = `${'A long request. '.repeat(1_000)}The end.`;
  const { id: task_id } = await team.api.runAgent({ agent_id: agent.id, prompt });
  expect(await team.api.getTaskPrompt({ task_id })).toEqual({ prompt });
  const run = await team.take(await team.issue(to(agent)));
  expect(await team.api.getTaskPrompt({ task_id: run.id })).toEqual({ prompt: null });
});
