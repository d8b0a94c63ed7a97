import { Injectable } from '@nestjs/common';
import {
  auditedOrigin,
  type AgentPlacement,
  type Audience,
  type Checkout,
  type Member,
  type OriginKind,
  type PromptProvider,
  type RunActor,
} from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { currentTraceparent } from '@retinue/observability';
import { Store, type Transaction } from '@retinue/store';
import type { QueuedTask } from '../dispatch/agent-queues.js';
import { Dispatcher, QUEUED_TASK_COLUMNS } from '../dispatch/dispatcher.js';
import { inAgentOrder, markWaiting, runtimeIdsOf, type AgentOwner } from '../dispatch/scheduled-agents.js';
import { reroute } from '../fallbacks/choices.js';
import { LiveNotes } from '../live-notes.js';
import { IS_NEXT_IN_CONVERSATION, WORK_COLUMNS } from './conversations.js';
import { DEFAULT_MAX_ATTEMPTS } from './progress.js';
import { contextOf } from './task-events.js';

/** The `WORK_COLUMNS` of a task. */
export interface Work {
  conversation_id: string;
  origin_kind: OriginKind;
  origin_id?: string | null;
  trigger_id?: string | null;
  audience: Audience;
  prompt_provider?: PromptProvider | null;
  prompt: string;
  priority: number;
  guide?: string | null;
  summary?: string | null;
  repository?: Checkout | null;
}

export interface NewTask extends Work {
  id: string;
  originator_id: string;
  parent_task_id: string | null;
  first_task_id?: string;
}

interface Arrival {
  task: NewTask & { traceparent?: string };
  actor: Member | RunActor | undefined;
  placement: AgentPlacement;
  owner: AgentOwner;
}

type Inserted = QueuedTask & { is_next: boolean };

async function insert(transaction: Transaction, { task, actor, placement, owner }: Arrival) {
  const { id: task_id, parent_task_id, origin_kind: kind, origin_id: id = null, trigger_id } = task;
  const origin = { kind, id, trigger_id };
  const { workspace_id, agent_id } = placement;
  // The agent's lock comes first, so that an agent's tasks commit in their queue order.
  const [current, rerouted, [row]] = await Promise.all([
    markWaiting(transaction, placement, owner),
    runtimeIdsOf(placement) && reroute(transaction, agent_id),
    transaction.query<Inserted>(
      `INSERT INTO tasks AS t (workspace_id, agent_id, originator_id, max_attempts, status, id, parent_task_id, first_task_id, ${WORK_COLUMNS})
       SELECT $2, $3, $4, $5, 'queued', id, parent_task_id, first_task_id, ${WORK_COLUMNS} FROM json_populate_record(NULL::tasks, $1)
       ON CONFLICT (id) DO NOTHING RETURNING ${QUEUED_TASK_COLUMNS}, ${IS_NEXT_IN_CONVERSATION} AS is_next`,
      [JSON.stringify(task), workspace_id, agent_id, task.originator_id, DEFAULT_MAX_ATTEMPTS],
    ),
  ]);
  if (!row) return undefined;
  const details = { task_id, agent_id, parent_task_id, ...auditedOrigin(origin) };
  transaction.emit('task.created', { workspace_id, actor, task: contextOf({ ...task, ...owner, origin }) }, details);
  return { ...row, machine_id: rerouted ?? current };
}

/** Commits tasks whose Access has been judged, many to a transaction. */
@Injectable()
export class Intake {
  private readonly arrivals = new Batcher(
    (arrivals: Arrival[]) => inAgentOrder(this.store, arrivals, ({ placement }) => placement.agent_id, insert),
    { max: 50 },
  );

  constructor(
    private readonly store: Store,
    private readonly dispatcher: Dispatcher,
    private readonly live: LiveNotes,
  ) {}

  /** A task that is there already is passed over. Says whether it has to wait for another of its conversation. */
  async queue(
    task: NewTask,
    actor: Member | RunActor | undefined,
    placement: AgentPlacement,
    owner: AgentOwner,
  ): Promise<boolean> {
    const traced = { ...task, traceparent: currentTraceparent() };
    const queued = await this.arrivals.add({ task: traced, actor, placement, owner });
    if (!queued) return false;
    this.dispatcher.offer([queued], 'back');
    this.live.note('task', task.id);
    return !queued.is_next;
  }
}
