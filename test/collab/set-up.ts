import { randomUUID } from 'node:crypto';
import { handlersOf, pendingEventCount } from '@retinue/bus';
import { allPages } from '@retinue/client';
import { mentionOf, schemaOf, SERVICES, uplinkSubject } from '@retinue/contracts';
import { ended, sharedStack, simulateMachine, Stack, until } from '@retinue/testing';

export const MODELS = [
  { id: 'small', label: 'Small', thinking_levels: ['low', 'high'], service_tiers: [] },
  { id: 'large', label: 'Large', thinking_levels: ['low', 'high'], service_tiers: [] },
];
export const EVERYONE = { permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] };

export const unique = () => `n${randomUUID().slice(0, 13)}`;
export const at = ({ id, name = 'Someone' }, type = 'agent') => mentionOf(type, id, name);
export const to = ({ id }, assignee_type = 'agent') => ({ assignee_type, assignee_id: id });
export const statuses = ({ trigger_outcomes }) => trigger_outcomes.map(({ status }) => status);
export const targets = ({ trigger_outcomes }) => trigger_outcomes.map(({ target_id }) => target_id);
export const taskOf = (reply) => ({ id: (reply.trigger_outcomes?.[0] ?? reply).task_id });

/** A run that the test plays itself: it has the real dispatch and token, and reports as a daemon would. */
class Puppet {
  sent = 0;

  constructor(team, dispatch, machineId) {
    Object.assign(this, dispatch, { id: dispatch.task_id, team, machineId });
    this.api = team.stack.client(dispatch.token, dispatch.workspace_id);
  }

  async report(...records) {
    const { nats, stack } = this.team;
    const report = JSON.stringify({ task_id: this.id, offset: this.sent, records });
    this.sent += records.length;
    await until('the report to be stored', async () => {
      nats.publish(uplinkSubject(this.machineId, 'report'), report);
      await nats.flush();
      const [task] = await stack.sql('SELECT records_stored FROM run_scheduler.tasks WHERE id = $1', [this.id]);
      return task.records_stored === this.sent;
    });
  }

  async start() {
    this.session = this.session_id ?? randomUUID();
    await this.report({ started: { work_dir: '/work', isolation: 'none' } }, { session_id: this.session });
    return this;
  }

  say(...pieces) {
    return this.report(...pieces.map((content) => ({ message: { type: 'text', content } })));
  }

  finish(result = '') {
    return this.report({ ended: { status: 'completed', result } });
  }

  fail(failure_reason = 'agent_error.unknown', error = 'It broke.') {
    return this.report({ ended: { status: 'failed', failure_reason, error } });
  }

  stopped() {
    return this.report({ ended: { status: 'cancelled' } });
  }

  comment(content, fields) {
    return this.api.addComment({ issue_id: this.issueId, content, ...fields });
  }

  get issueId() {
    return /^- Id: (.*)$/m.exec(this.prompt)[1];
  }
}

/** A workspace with a public simulated machine. `ann` and `bo` are plain members. */
export class Team {
  machines = [];

  async start(options) {
    const stack = (this.stack = await (options ? Stack.start(options) : sharedStack()));
    const [ann, bo, admin] = [await stack.addPerson(), await stack.addPerson(), await stack.addPerson('admin')];
    Object.assign(this, { ann, bo, admin, api: ann.api, nats: await stack.nats() });
    this.runtime = (await this.addMachine()).claude;
    await ann.api.setRuntimeVisibility({ runtime_id: this.runtime.id, visibility: 'public' });
  }

  async addMachine(owner = this.ann, tools = { claude: MODELS }) {
    const machine = await simulateMachine(this.stack, tools, owner);
    this.machines.push(machine);
    return machine.runtimes;
  }

  agent(fields = EVERYONE, owner = this.ann) {
    return owner.api.createAgent({ name: unique(), runtime_id: this.runtime.id, ...fields });
  }

  issue(fields, person = this.ann) {
    return person.api.createIssue({ title: 'Fix the login', ...fields });
  }

  comment(issue, content, { by = this.ann, parent } = {}) {
    return by.api.addComment({ issue_id: issue.id, content, parent_id: parent?.id });
  }

  comments(issue, filters) {
    return allPages((paging) => this.api.listComments({ issue_id: issue.id, ...filters, ...paging }));
  }

  /** Waits for a comment that holds this text. */
  posted(issue, text) {
    return until(`a comment with "${text}"`, async () =>
      (await this.comments(issue)).find(({ content }) => content.includes(text)),
    );
  }

  async runs(issue) {
    return (await allPages((paging) => this.api.listIssueRuns({ issue_id: issue.id, ...paging }))).toReversed();
  }

  /** Waits for the task, or for the one that a reply names, to be dispatched, and starts it. */
  async take(taskOrReply) {
    const { id } = 'trigger_outcomes' in taskOrReply || 'task_id' in taskOrReply ? taskOf(taskOrReply) : taskOrReply;
    const puppet = await until('the dispatch', () => {
      for (const { dispatches, runtimes } of this.machines) {
        const dispatch = dispatches.find(({ task_id }) => task_id === id);
        if (dispatch) return new Puppet(this, dispatch, Object.values(runtimes)[0].machine_id);
      }
      return undefined;
    });
    return puppet.start();
  }

  /** Fills the agent's one slot, so that its next tasks wait until this run ends. */
  async busyAgent() {
    const agent = await this.agent({ ...EVERYONE, max_concurrent_tasks: 1 });
    return { agent, blocker: await this.take(await this.api.runAgent({ agent_id: agent.id, prompt: 'Wait.' })) };
  }

  /** Waits until collab and the live stream have dealt with every event so far, for showing that one led to nothing. */
  async settled() {
    const manager = await this.nats.jetstreamManager();
    await until('collab to catch up', async () => {
      const unsent = await this.stack.sql(
        SERVICES.map((service) => `SELECT FROM ${schemaOf(service)}.outbox`).join(' UNION ALL '),
      );
      return (
        unsent.length + (await pendingEventCount(manager, [...handlersOf('collab'), ...handlersOf('notifier')])) === 0
      );
    });
  }

  /** Reads a person's live stream, up to and including the change that is wanted. */
  async changes({ api }, since, isWanted) {
    const changes = [];
    for await (const change of api.watchWorkspace({ since }, AbortSignal.timeout(30_000))) {
      changes.push(change);
      if (isWanted(change)) break;
    }
    return changes;
  }

  async cursorOf(person) {
    return (await this.changes(person, undefined, () => true))[0].cursor;
  }

  /** Frees the machine for the next test. */
  async clear() {
    await this.stack.sql(
      `UPDATE run_scheduler.tasks SET status = 'cancelled', holds_slot = false, completed_at = now()
       WHERE completed_at IS NULL OR holds_slot`,
    );
  }

  ended(task, person = this.ann) {
    return ended(person.api, task);
  }
}

/** Gives a spec file one team. With options, it has a stack of its own. */
export function useTeam(options) {
  const team = new Team();
  beforeAll(() => team.start(options));
  afterEach(() => team.clear());
  afterAll(() => team.stack?.stop());
  return team;
}
