import { Controller } from '@nestjs/common';
import { Answers, Bus, Handles } from '@retinue/bus';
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
  startRun,
  type Checkout,
  type Member,
  type RetryTask,
  type RunAgent,
  type StartRun,
  type Task,
} from '@retinue/contracts';
import { claimId, derivedId, Store } from '@retinue/store';
import { Intake, type Ancestry } from './intake.js';
import { TaskViews } from './task-views.js';
import { firstTaskIdOf, originOf, TaskRow } from './task.entity.js';

type Work = Omit<StartRun, 'actor' | 'originator_id' | 'placement' | 'owner_id'> & Ancestry;

/** Starts runs: for another service, or for a person who asks for a one-off run or a retry. */
@Controller()
export class StartsController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly intake: Intake,
    private readonly views: TaskViews,
  ) {}

  @Answers(startRun)
  start(run: StartRun) {
    return this.intake.start(run);
  }

  @Handles(runAgent)
  async run(input: RunAgent, actor: Member) {
    const { agent_id, prompt: text, conversation, priority = 'medium' } = input;
    if (!text.trim()) throw RetinueError.invalid('prompt', 'must not be blank');
    const repository = await this.checkoutOf(input);
    const { id } = claimId(input);
    return this.startFor(actor, agent_id, {
      task_id: id,
      origin: { kind: 'direct', id: null },
      audience: 'managers',
      // A key is private to one person and one agent, so nobody can step into another's directory or session.
      conversation_id: conversation === undefined ? id : derivedId(agent_id, actor.user_id, conversation),
      prompt: { text, repository },
      priority: PRIORITIES.indexOf(priority),
    });
  }

  @Handles(retryTask)
  async retry(input: RetryTask, actor: Member) {
    const { id: parent_task_id, status } = await this.views.get(input.task_id, actor);
    if (!isFinal(status))
      throw new RetinueError('task_unfinished', `This task is still ${status}. Cancel it first, or let it end.`);
    const parent = await this.store.manager.findOneByOrFail(TaskRow, { id: parent_task_id });
    const { audience, conversation_id, priority, summary, prompt: text, prompt_provider, guide, repository } = parent;
    const first_task_id = firstTaskIdOf(parent);
    const { checkRetry } = ORIGIN_KINDS[parent.origin_kind];
    if (checkRetry) await this.bus.ask(checkRetry, { first_task_id });
    if (parent.is_erased) throw new RetinueError('task_not_found', 'What this task was asked has been deleted.');
    const { id } = claimId(input);
    return this.startFor(actor, parent.agent_id, {
      task_id: id,
      parent_task_id,
      first_task_id,
      origin: originOf(parent),
      audience,
      conversation_id,
      prompt: prompt_provider ? { provider: prompt_provider } : { text, guide, repository },
      priority,
      summary,
    });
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

  /** Judges the person's Access, and starts the work with them as its originator. */
  private async startFor(actor: Member, agent_id: string, work: Work): Promise<Task> {
    const { workspace_id, user_id } = actor;
    const [placement, access] = await Promise.all([
      this.bus.ask(placeAgent, { workspace_id, agent_id }),
      this.bus.ask(checkRun, { workspace_id, agent_id, user_ids: [user_id] }),
    ]);
    if (!placement || !access) throw agentNotFound();
    if (!access.allowed_ids.includes(user_id)) throw invocationNotAllowed();
    if (placement.archived) throw agentArchived();
    if (!placement.runtime_id) throw agentUnbound();
    await this.intake.start({ ...work, actor, originator_id: user_id, placement, owner_id: access.owner_id });
    return this.views.get(work.task_id, actor);
  }
}
