import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  agentNotFound,
  agentUnbound,
  causedBy,
  checkRun,
  isFinal,
  placeAgent,
  PRIORITIES,
  RetinueError,
  retryTask,
  runAgent,
  type Member,
  type RetryTask,
  type RunAgent,
  type Task,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import type { QueuedTask } from '../dispatch/agent-queues.js';
import { Dispatcher } from '../dispatch/dispatcher.js';
import { markWaiting } from '../dispatch/lanes.js';
import { conversationIdOf } from './conversations.js';
import { DEFAULT_MAX_ATTEMPTS } from './progress.js';
import { TaskViews } from './task-views.js';

interface Trigger {
  id: string;
  agent_id: string;
  conversation_id: string;
  prompt: string;
  priority: number;
  parent_task_id: string | null;
}

/** The ways to give an agent work. Each is judged by Access for the person who asks. */
@Controller()
export class TriggersController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly dispatcher: Dispatcher,
    private readonly views: TaskViews,
  ) {}

  @Handles(runAgent)
  async run(input: RunAgent, actor: Member) {
    const { agent_id, prompt, conversation, priority = 'medium' } = input;
    if (!prompt.trim()) throw RetinueError.invalid('prompt', 'must not be blank');
    const { id } = await claimId(this.store, runAgent, input, actor);
    const conversation_id = conversation === undefined ? id : conversationIdOf(agent_id, actor.user_id, conversation);
    return this.queue(
      { id, agent_id, conversation_id, prompt, priority: PRIORITIES.indexOf(priority), parent_task_id: null },
      actor,
    );
  }

  @Handles(retryTask)
  async retry(input: RetryTask, actor: Member) {
    const {
      agent_id,
      conversation_id,
      priority,
      status,
      id: parent_task_id,
    } = await this.views.get(input.task_id, actor);
    if (!isFinal(status))
      throw new RetinueError('task_unfinished', `This task is still ${status}. Cancel it first, or let it end.`);
    const { id } = await claimId(this.store, retryTask, input, actor);
    const [parent] = await this.store.query<{ prompt: string }>('SELECT prompt FROM tasks WHERE id = $1', [
      parent_task_id,
    ]);
    return this.queue({ id, agent_id, conversation_id, prompt: parent!.prompt, priority, parent_task_id }, actor);
  }

  private async queue(trigger: Trigger, actor: Member): Promise<Task> {
    const { id, agent_id, conversation_id, prompt, priority, parent_task_id } = trigger;
    const { workspace_id, user_id } = actor;
    const [placement, check] = await Promise.all([
      this.bus.ask(placeAgent, { workspace_id, agent_id }),
      this.bus.ask(checkRun, { workspace_id, agent_id, user_ids: [user_id] }),
    ]);
    if (!placement || !check) throw agentNotFound();
    if (!check.allowed_ids.includes(user_id)) {
      throw new RetinueError('invocation_not_allowed', 'You may not run this agent. Its owner can give you Access.');
    }

    if (placement.archived) throw new RetinueError('agent_archived', 'The agent is archived. Restore it first.');
    if (!placement.runtime_id) throw agentUnbound();

    const queued = await this.store.transaction(async (transaction) => {
      // The lane's lock comes first, so that an agent's tasks commit in their queue order.
      const machine_id = await markWaiting(transaction, placement, check.owner_id);
      const [task] = await transaction.query<QueuedTask>(
        `INSERT INTO tasks (id, workspace_id, agent_id, conversation_id, originator_id, prompt, priority, parent_task_id,
           max_attempts, kind, status)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'direct', 'queued')
         ON CONFLICT (id) DO NOTHING RETURNING id, agent_id, originator_id, priority, queue_order`,
        [id, workspace_id, agent_id, conversation_id, user_id, prompt, priority, parent_task_id, DEFAULT_MAX_ATTEMPTS],
      );
      if (task) transaction.emit('task.created', causedBy(actor), { task_id: id, agent_id, parent_task_id });
      return task && { ...task, machine_id };
    });
    if (queued) this.dispatcher.offer([queued], 'back');
    return this.views.get(id, actor);
  }
}
