import { Injectable } from '@nestjs/common';
import {
  allowed,
  DEFAULT_PAGE_SIZE,
  isAdmin,
  isFinal,
  originFilterOf,
  RetinueError,
  shownOrigin,
  toPage,
  type ListTasks,
  type OriginRef,
  type Page,
  type Task,
} from '@retinue/contracts';
import { BatchedReads } from '@retinue/flow';
import { onlyId, Store } from '@retinue/store';
import { isUUID } from 'class-validator';
import { readAgentStates } from './admission/admission.queries.js';
import { admit, waitReasonOf } from './admission/admit.js';
import type { AgentState } from './admission/agent-state.js';
import { chooseRuntime } from './admission/runtime-choice.js';
import { mayCancel, mayRead, maySeeReceipt, rightsOf, type Reader } from './audience.js';
import { findReadable, findReadableByRight, readTasks, type StoredTask } from './task-views.queries.js';
import { originOf } from './task.entity.js';

export type TaskView = Task & StoredTask;

const taskNotFound = () => new RetinueError('task_not_found', 'There is no such task, or it is not yours to see.');

const isWaiting = ({ status }: StoredTask): boolean => status === 'deferred' || status === 'queued';

const waitOf = (task: StoredTask, agent: AgentState): Pick<Task, 'wait_reason' | 'runtime_id'> => ({
  wait_reason: waitReasonOf(admit(task, agent)),
  runtime_id: chooseRuntime(agent)?.runtime_id ?? task.runtime_id,
});

/** No index finds a run's conversation. Its agent and its origin do, and all of its tasks share them. */
function filtersOfRun(reader: Reader): { agent_id?: string; origin?: OriginRef } {
  if (reader.kind !== 'run') return {};
  const { kind, id } = reader.origin;
  return { agent_id: reader.agent_id, origin: id ? { kind, id } : undefined };
}

@Injectable()
export class TaskViews {
  private readonly stored = new BatchedReads(
    (ids) => readTasks(this.store, ids),
    ({ id }) => id,
  );
  private readonly agents = new BatchedReads(
    async (ids) => [...(await readAgentStates(this.store, ids)).values()],
    ({ agent_id }) => agent_id,
  );

  constructor(private readonly store: Store) {}

  /** A task that the reader may not see answers as if it did not exist. */
  async get(id: string, reader: Reader): Promise<TaskView> {
    const [task] = await this.read([id], reader);
    if (!task) throw taskNotFound();
    return task;
  }

  /** Only the tasks that the reader may see are looked at, so that an ambiguous start gives no other away. */
  async wholeId(id_start: string, reader: Reader): Promise<string> {
    if (isUUID(id_start, 'loose')) return id_start;
    const id = onlyId('task_id', await findReadable(this.store, rightsOf(reader), { id_start, limit: 2 }));
    if (!id) throw taskNotFound();
    return id;
  }

  async list(input: ListTasks, reader: Reader): Promise<Page<Task>> {
    const { status, cursor, limit = DEFAULT_PAGE_SIZE } = input;
    const ofRun = filtersOfRun(reader);
    const origin = originFilterOf(input) ?? ofRun.origin;
    const filters = { agent_id: input.agent_id ?? ofRun.agent_id, origin, status, before: cursor, limit: limit + 1 };
    const isNarrow = reader.kind === 'run' || origin || (status && status !== 'completed');
    const find = isNarrow || isAdmin(reader) ? findReadable : findReadableByRight;
    const page = toPage(await this.read(await find(this.store, rightsOf(reader), filters), reader), limit);
    // A task can move on between the search and the read.
    return { ...page, items: page.items.filter((task) => !status || task.status === status) };
  }

  private async read(ids: string[], reader: Reader): Promise<TaskView[]> {
    if (ids.length === 0) return [];
    const tasks = (await this.stored.many(ids)).filter((task) => mayRead(reader, task));
    const agentIds = tasks.filter(isWaiting).map(({ agent_id }) => agent_id);
    const agents = agentIds.length > 0 ? await this.agents.many(agentIds) : [];
    return tasks.map((task) => {
      const agent = isWaiting(task) && agents.find(({ agent_id }) => agent_id === task.agent_id);
      return {
        ...task,
        ...shownOrigin(originOf(task)),
        ...(agent && waitOf(task, agent)),
        receipt: maySeeReceipt(reader, task) ? task.receipt : null,
        can: allowed({ cancel: !isFinal(task.status) && mayCancel(reader, task) }),
      };
    });
  }
}
