import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  agentArchived,
  agentNotFound,
  agentUnbound,
  checkRun,
  findRepository,
  invocationNotAllowed,
  isFinal,
  ORIGIN_KINDS,
  placeAgent,
  PRIORITIES,
  RetinueError,
  retryTask,
  runAgent,
  type Checkout,
  type Member,
  type RetryTask,
  type RunAgent,
  type Task,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import { conversationIdOf, WORK_COLUMNS } from './conversations.js';
import { Intake, type NewTask, type Work } from './intake.js';
import { TaskViews } from './task-views.js';

/** One-off runs and retries. Each is judged by Access for the person who asks. */
@Controller()
export class TriggersController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly intake: Intake,
    private readonly views: TaskViews,
  ) {}

  @Handles(runAgent)
  async run(input: RunAgent, actor: Member) {
    const { agent_id, prompt, conversation, priority = 'medium' } = input;
    if (!prompt.trim()) throw RetinueError.invalid('prompt', 'must not be blank');
    const repository = await this.checkoutOf(input);
    const { id } = await claimId(this.store, runAgent, input, actor);
    const conversation_id = conversation === undefined ? id : conversationIdOf(agent_id, actor.user_id, conversation);
    return this.queue(
      agent_id,
      {
        id,
        origin_kind: 'direct',
        audience: 'managers',
        originator_id: actor.user_id,
        conversation_id,
        prompt,
        repository,
        priority: PRIORITIES.indexOf(priority),
        parent_task_id: null,
      },
      actor,
    );
  }

  @Handles(retryTask)
  async retry(input: RetryTask, actor: Member) {
    const { agent_id, status, id: parent_task_id } = await this.views.get(input.task_id, actor);
    if (!isFinal(status))
      throw new RetinueError('task_unfinished', `This task is still ${status}. Cancel it first, or let it end.`);
    const [work] = await this.store.query<Work & { first_task_id: string }>(
      `SELECT coalesce(first_task_id, id) AS first_task_id, ${WORK_COLUMNS} FROM tasks WHERE id = $1`,
      [parent_task_id],
    );
    const { checkRetry } = ORIGIN_KINDS[work!.origin_kind];
    if (checkRetry) await this.bus.ask(checkRetry, { first_task_id: work!.first_task_id });
    const { id } = await claimId(this.store, retryTask, input, actor);
    return this.queue(agent_id, { ...work!, id, originator_id: actor.user_id, parent_task_id }, actor);
  }

  private async checkoutOf({ workspace_id, repository_url, repository_ref }: RunAgent): Promise<Checkout | null> {
    if (repository_url === undefined) {
      if (repository_ref) throw RetinueError.invalid('repository_ref', 'needs a repository_url');
      return null;
    }
    return {
      url: (await this.bus.ask(findRepository, { workspace_id, url: repository_url })).url,
      ref: repository_ref || null,
    };
  }

  private async queue(agent_id: string, task: NewTask, actor: Member): Promise<Task> {
    const { workspace_id, user_id } = actor;
    const [placement, check] = await Promise.all([
      this.bus.ask(placeAgent, { workspace_id, agent_id }),
      this.bus.ask(checkRun, { workspace_id, agent_id, user_ids: [user_id] }),
    ]);
    if (!placement || !check) throw agentNotFound();
    if (!check.allowed_ids.includes(user_id)) throw invocationNotAllowed();
    if (placement.archived) throw agentArchived();
    if (!placement.runtime_id) throw agentUnbound();
    await this.intake.queue(task, actor, placement, check);
    return this.views.get(task.id, actor);
  }
}
