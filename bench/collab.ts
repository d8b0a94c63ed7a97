/** Issues and chats against a one-off run, and issues as they grow. */
import { allPages } from '@retinue/client';
import { addComment, createIssue, listComments, runAgent, type Agent } from '@retinue/contracts';
import { ended, GrpcClient, until, type Stack, type TestMachine } from '@retinue/testing';
import { timedCli } from './cli.js';
import { next, prompt, startQuickMachine } from './quick-tool.js';
import { now, percentile, printHeader, printAgainst, printRow, sample, timed } from './report.js';

const SAMPLES = 200;
const COMMENT_COUNTS = [50, 5_000];
const ISSUE_COUNT = 10_000;
const COMMENT = 'The form still loses its draft when the session expires. '.repeat(8);

/** Starts a run, and returns its task's id. */
type Trigger = () => Promise<string>;

const taskOf = ({ trigger_outcomes }: { trigger_outcomes: { task_id?: string }[] }): string =>
  trigger_outcomes[0]!.task_id!;

async function repeat(count: number, work: () => Promise<unknown>): Promise<void> {
  let left = count;
  await Promise.all(
    Array.from({ length: 8 }, async () => {
      while (left-- > 0) await work();
    }),
  );
}

class Timer {
  constructor(private readonly stack: Stack) {}

  toStart = async (trigger: Trigger): Promise<number> => {
    const sentAt = now();
    const [startedAt, id] = await Promise.all([next('started'), trigger()]);
    await this.rest(id);
    return startedAt - sentAt;
  };

  toText = async (trigger: Trigger): Promise<number> => {
    const sentAt = now();
    const task_id = await trigger();
    for await (const { message } of this.stack.owner.api.watchTask({ task_id })) if (message) break;
    const delay = now() - sentAt;
    await this.rest(task_id);
    return delay;
  };

  /** One run's write-back must not count towards the next one's start. */
  private async rest(id: string): Promise<void> {
    const { api } = this.stack.owner;
    const { issue_id, chat_session_id: chat_id, status, error } = await ended(api, { id });
    if (status !== 'completed') throw new Error(`A run failed: ${error}`);
    if (chat_id) await api.getChat({ chat_id });
    if (issue_id)
      await until(
        'the reply',
        async () => (await api.listComments({ issue_id, newest_first: true, limit: 1 })).items[0]?.task_id === id,
      );
  }
}

/** The two alternate, so that whatever else the machine does weighs on both alike. */
async function compare(
  name: string,
  measure: (trigger: Trigger) => Promise<number>,
  trigger: Trigger,
  direct: Trigger,
): Promise<void> {
  const base: number[] = [];
  const samples = await sample(SAMPLES, async () => {
    base.push(await measure(direct));
    return measure(trigger);
  });
  printAgainst(name, samples, base.slice(-SAMPLES));
}

async function benchTriggers(stack: Stack, { id: agent_id }: Agent): Promise<void> {
  const { api, token, workspaceId: workspace_id } = stack.owner;
  const grpc = new GrpcClient(stack.grpcAddress);
  const { toStart, toText } = new Timer(stack);
  const assigned = {
    title: prompt('exit'),
    description: COMMENT,
    assignee_type: 'agent',
    assignee_id: agent_id,
  } as const;
  const direct = (action: string, conversation?: string) => async () =>
    (await api.runAgent({ agent_id, prompt: prompt(action), conversation })).id;

  printHeader('Against a one-off run (ms)', 'Samples', 'p50', 'p99', 'One-off p50', 'Ratio');
  await compare(
    'Assignment to tool started, REST',
    toStart,
    async () => taskOf(await api.createIssue(assigned)),
    direct('exit'),
  );
  await compare(
    'Assignment to tool started, gRPC',
    toStart,
    async () => taskOf(await grpc.call(createIssue, { workspace_id, ...assigned }, token)),
    async () => (await grpc.call(runAgent, { workspace_id, agent_id, prompt: prompt('exit') }, token)).id,
  );
  const { id: issue_id } = await api.createIssue({ ...assigned, no_start: true });
  await compare(
    'Comment to tool started, REST',
    toStart,
    async () => taskOf(await api.addComment({ issue_id, content: COMMENT })),
    direct('exit', 'comments'),
  );
  const { id: chat_id } = await api.createChat({ agent_id });
  await compare(
    'Chat message to first text, REST',
    toText,
    async () => (await api.sendChatMessage({ chat_id, content: prompt('say') })).task_id,
    direct('say', 'chat'),
  );
}

async function benchComments(stack: Stack, machine: TestMachine, agent: Agent): Promise<void> {
  const { api, token, workspaceId: workspace_id } = stack.owner;
  const grpc = new GrpcClient(stack.grpcAddress);
  const { toStart } = new Timer(stack);
  const note = `/note ${COMMENT}`;
  const calls = (count: number, call: (issue_id: string) => Promise<unknown>) => (issue_id: string) =>
    sample(count, () => timed(() => call(issue_id)));
  // Those that add comments come last, and add few.
  const rows = {
    'Get the issue, REST': calls(SAMPLES, (issue_id) => api.getIssue({ issue_id })),
    'The latest 50, REST': calls(SAMPLES, (issue_id) => api.listComments({ issue_id, newest_first: true })),
    'The latest 50, gRPC': calls(SAMPLES, (issue_id) =>
      grpc.call(listComments, { workspace_id, issue_id, newest_first: true }, token),
    ),
    'The last 5 threads, REST': calls(SAMPLES, (issue_id) => api.listComments({ issue_id, recent: 5 })),
    'All of them, REST': calls(12, (issue_id) => allPages((paging) => api.listComments({ issue_id, ...paging }))),
    'All of them, CLI': (issue_id: string) =>
      sample(6, () => timedCli(machine, ['issue', 'comment', 'list', issue_id, '--output', 'json'])),
    "A rerun's first turn to tool started": (issue_id: string) =>
      sample(12, () => toStart(async () => (await api.rerunIssue({ issue_id })).id)),
    'Add one, REST': calls(20, (issue_id) => api.addComment({ issue_id, content: note })),
    'Add one, gRPC': calls(20, (issue_id) => grpc.call(addComment, { workspace_id, issue_id, content: note }, token)),
  };

  const issueIds: string[] = [];
  for (const count of COMMENT_COUNTS) {
    const { id } = await api.createIssue({
      title: prompt('exit'),
      assignee_type: 'agent',
      assignee_id: agent.id,
      no_start: true,
    });
    await repeat(count, () => api.addComment({ issue_id: id, content: note }));
    issueIds.push(id);
  }
  printHeader(
    "An issue's comments, p50 (ms)",
    ...COMMENT_COUNTS.map((count) => `${count.toLocaleString('en')} comments`),
  );
  for (const [name, measure] of Object.entries(rows)) {
    const medians: string[] = [];
    for (const id of issueIds) medians.push(percentile(await measure(id), 0.5).toFixed(1));
    printRow(name, ...medians);
  }
}

async function benchLists(stack: Stack): Promise<void> {
  const { api } = stack.owner;
  await repeat(ISSUE_COUNT - (await api.listIssues()).total, () =>
    api.createIssue({ title: 'The form loses its draft', description: COMMENT }),
  );
  printHeader(`${ISSUE_COUNT.toLocaleString('en')} issues, REST (ms)`, 'p50');
  const lists = {
    'A page of 50': {},
    'The open ones, last changed first': { open: true, sort: 'updated_at' },
    'A search that finds nothing': { search: 'payment' },
  } as const;
  for (const [name, filters] of Object.entries(lists))
    printRow(name, percentile(await sample(40, () => timed(() => api.listIssues(filters))), 0.5).toFixed(1));

  const changes = api.watchWorkspace();
  await changes.next();
  const hear = async (): Promise<void> => {
    while ((await changes.next()).value?.type !== 'issue');
  };
  const delays = await sample(SAMPLES, () => timed(() => Promise.all([hear(), api.createIssue({ title: 'New' })])));
  printRow('Creating one to its change on the live stream', percentile(delays, 0.5).toFixed(1));
  await changes.return(undefined);
}

export async function benchCollab(stack: Stack): Promise<void> {
  const machine = await startQuickMachine(stack);
  const agent = await stack.addAgent(machine, { instructions: 'Review carefully. '.repeat(100) });
  await benchTriggers(stack, agent);
  await benchComments(stack, machine, agent);
  await benchLists(stack);
}
