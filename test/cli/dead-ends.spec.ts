import { randomUUID } from 'node:crypto';
import { refusal, sharedStack, simulateMachine } from '@retinue/testing';

let stack, machine, api, runtimes, agent;

beforeAll(async () => {
  stack = await sharedStack();
  ({ api } = stack.owner);
  machine = await stack.startDaemon();
  ({ runtimes } = await simulateMachine(stack, { claude: [], codex: [] }, stack.owner));
  agent = await api.createAgent({ name: 'Worker', runtime_id: runtimes.claude.id, custom_args: ['--max-turns', '9'] });
});
afterAll(() => stack?.stop());

const attempt = (line, options) => machine.cli(line.split(' '), options);
const json = async (line, options) => (await attempt(line, options)).json();

describe('a short id', () => {
  it('that one command prints is taken by the others', async () => {
    const issue = await api.createIssue({ title: 'Short', assignee_type: 'agent', assignee_id: agent.id });
    const [{ task_id }] = issue.trigger_outcomes;
    const [short] = (await attempt(`issue runs ${issue.identifier}`)).stdout.split('\n')[1].split(' ');
    expect(short).toHaveLength(8);
    expect((await json(`task get ${short}`)).id).toBe(task_id);
    expect(await json(`task messages ${short}`)).toEqual([]);
    expect(await json(`task cancel ${short}`)).toMatchObject({ id: task_id, status: 'cancelled' });
    expect((await json(`task retry ${short}`)).parent_task_id).toBe(task_id);
  });

  it("of a comment's parent is enough to change and delete it", async () => {
    const { id: issue_id, identifier } = await api.createIssue({ title: 'Thread' });
    const parent = await api.addComment({ issue_id, content: 'First' });
    await api.addComment({ issue_id, content: 'Reply', parent_id: parent.id });
    const [, short] = (await attempt(`issue comment list ${identifier}`)).stdout.split('\n')[2].split(/ +/);
    expect(short).toHaveLength(8);
    expect(await json(`issue comment update ${short} --content Changed`)).toMatchObject({
      id: parent.id,
      content: 'Changed',
    });
    expect(await json(`issue comment delete ${short}`)).toMatchObject({ id: parent.id, deleted: true });
  });

  it('is looked for only among what the person may read, and must fit one', async () => {
    const [first, second] = [await api.runAgent({ agent_id: agent.id, prompt: 'One.' }), randomUUID()];
    const stranger = await stack.addPerson();
    expect(await refusal(stranger.api.getTask({ task_id: first.id.slice(0, 8) }))).toBe('task_not_found');

    const other = await api.runAgent({ agent_id: agent.id, prompt: 'Two.' });
    await api.cancelTask({ task_id: other.id });
    const twin = first.id.slice(0, 8) + second.slice(8);
    await stack.sql('UPDATE run_scheduler.tasks SET id = $2 WHERE id = $1', [other.id, twin]);
    expect(await attempt(`task cancel ${first.id.slice(0, 8)}`)).toMatchObject({
      exitCode: 5,
      stderr: 'Error: <task-id> is the start of more than one id. Give more of it',
    });
    expect((await api.getTask({ task_id: twin.slice(0, 18) })).id).toBe(twin);
  });
});

it.each([
  ['issue create --title One --title Two', '--title is given twice'],
  ['--profile a issue list --profile b', '--profile is given twice'],
  ['agent update Worker --inherit-runtime-mcp --no-inherit-runtime-mcp', 'and not both'],
])('refuses a repeated flag: %s', async (line, expected) => {
  expect(await attempt(line)).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringContaining(expected) });
});

it.each([
  ['agent update Worker --max-concurrent-tasks 99', '--max-concurrent-tasks must not be greater than 50'],
  [
    'agent update Worker --conversation-starters [{"label":"","prompt":"Go"}]',
    '--conversation-starters (item 1, label) must not be blank',
  ],
  ['agent update Worker --custom-args [] --fallback codex=-x', '--fallback (item 1, model) must not start with "-"'],
  [
    'agent update Worker --instructions-stdin',
    '--instructions-stdin must not hold a NUL character or a broken surrogate pair',
  ],
  ['agent run Worker --prompt Go --ref main', '--ref needs a --repo'],
  ['task get nothing', '<task-id> must be an id, or at least its first 4 characters'],
])('names the flag that was refused: %s', async (line, expected) => {
  expect(await attempt(line, { input: 'a\0' })).toMatchObject({ exitCode: 5, stderr: `Error: ${expected}` });
});

it("copies an agent's arguments only to a runtime of the same tool", async () => {
  const copyTo = async ({ id }) => (await json(`agent copy Worker --runtime-id ${id} --model=`)).custom_args;
  expect(await copyTo(machine.runtime)).toEqual(['--max-turns', '9']);
  expect(await copyTo(runtimes.codex)).toEqual([]);
});

it('needs no workspace id with a token whose person has one workspace, and names the flag with more', async () => {
  const person = await stack.addPerson();
  const { token } = await person.api.createToken({ name: 'Script' });
  const env = {
    RETINUE_PROFILE: 'bare',
    RETINUE_SERVER_URL: stack.url,
    RETINUE_TOKEN: token,
    RETINUE_WORKSPACE_ID: '',
  };
  const { id, slug } = await api.getWorkspace();
  expect((await json('workspace get', { env })).id).toBe(id);

  const second = await person.api.createWorkspace({ name: 'Second', slug: `second-${randomUUID().slice(0, 8)}` });
  expect(await attempt('issue list', { env })).toMatchObject({
    exitCode: 5,
    stderr: `Error: --workspace-id or RETINUE_WORKSPACE_ID must name one of your workspaces: ${slug}, ${second.slug}`,
  });
});
