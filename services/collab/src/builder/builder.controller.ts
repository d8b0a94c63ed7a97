import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  allPages,
  askBuilder,
  describeWorkspace,
  isFinal,
  listRuntimeModels,
  listSkills,
  RetinueError,
  watchBuilder,
  type AnswerStatus,
  type AskBuilder,
  type BuilderReply,
  type Member,
  type Model,
  type Runtime,
  type SkillSummary,
  type StreamRead,
  type WatchBuilder,
} from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { claimId, Store } from '@retinue/store';
import { ChatAnswers } from '../chats/chat-answers.js';
import { Chats } from '../chats/chats.js';
import { builderGuide } from '../prompts/guides.js';
import { assertNotBlank, cut } from '../text.js';
import { proseOf } from './draft-block.js';
import { readDraft } from './draft-rows.js';
import { Drafts, replyPending } from './drafts.js';
import { shownToBuilder, type Choices } from './merge.js';
import { readTurns } from '../turns/turn-requests.js';

const MODELS_PATIENCE_MS = 5_000;
/** Enough to choose a skill by. */
const SKILL_DESCRIPTION_LENGTH = 500;

const idsOf = (items: { id: string }[] | null): string[] => items?.map(({ id }) => id) ?? [];

/** The Agent Builder is a hidden agent, one for each draft, that the chosen runtime's own tool runs. */
@Controller()
export class BuilderController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly drafts: Drafts,
    private readonly chats: Chats,
    private readonly answers: ChatAnswers,
  ) {}

  /** Each part of the prompt is picked by name, so that nothing else can reach the tool. */
  @Handles(askBuilder)
  async ask(input: AskBuilder, actor: Member) {
    const { workspace_id, draft_id, content } = input;
    assertNotBlank(content);
    const found = await this.drafts.findCurrent(draft_id, actor);
    const runtime = await this.drafts.usableRuntime(found.runtime_id, actor);
    const { provider } = runtime;
    const [models, skills, { people }] = await Promise.all([
      this.modelsOf(runtime, actor, { mayAsk: found.choices === null }),
      this.skillsOf(actor),
      this.bus.ask(describeWorkspace, { workspace_id, user_id: null, user_ids: null, agent_ids: [] }),
    ]);
    const { id } = await claimId(this.store, askBuilder, input, actor);
    return this.chats.send(found, actor, { id, content }, async (writing) => {
      const { draft, pending_task_id, placement } = await readDraft(writing, draft_id);
      if (pending_task_id) throw replyPending();
      if (placement !== found.placement)
        throw new RetinueError('unavailable', 'The draft has just moved to another runtime. Try again.');
      const choices: Choices = { models: idsOf(models), skills: idsOf(skills), members: idsOf(people) };
      await writing.query(`UPDATE drafts SET edited = '{}', choices = $2 WHERE id = $1`, [draft_id, choices]);
      const prompt = {
        user_request: content,
        current_draft: shownToBuilder(draft),
        selected_runtime: { id: runtime.id, name: runtime.custom_name ?? runtime.name, provider },
        available_runtime_models: models && models.map((model) => ({ id: model.id, label: model.label, provider })),
        available_workspace_skills: skills.map((skill) => ({
          id: skill.id,
          name: skill.name,
          description: cut(skill.description, SKILL_DESCRIPTION_LENGTH),
        })),
        available_workspace_members: people.map((person) => ({ id: person.id, name: person.name })),
      };
      return {
        placement: {
          workspace_id,
          agent_id: draft_id,
          runtime_id: runtime.id,
          archived: false,
          max_concurrent_tasks: 1,
          revision: placement,
        },
        owner_id: actor.user_id,
        hidden: true,
        guide: builderGuide,
        prompt: JSON.stringify(prompt),
      };
    });
  }

  /** A task that is retried goes on as the same reply, though only its first attempt wakes the stream at once. */
  @Handles(watchBuilder)
  async watch(
    { draft_id, task_id, since }: WatchBuilder,
    actor: Member,
  ): Promise<StreamRead<WatchBuilder, BuilderReply>> {
    await this.drafts.find(draft_id, actor);
    const [answer] = await this.store.query<{ turn_id: string }>(
      `SELECT id AS turn_id FROM turns WHERE chat_id = $1 AND id = $2
       UNION ALL SELECT turn_id FROM chat_messages WHERE chat_id = $1 AND status = 'pending' AND task_id = $2 LIMIT 1`,
      [draft_id, task_id],
    );
    if (!answer) throw new RetinueError('task_not_found', 'This draft has no such reply.');
    const tasks = await readTurns(this.bus, [answer.turn_id]);
    const task = tasks.at(-1);
    const text = proseOf(task?.text ?? '', { isWhole: task?.status === 'completed' });
    if (!task || !isFinal(task.status)) {
      return {
        items: text.length === since ? [] : [{ text, status: 'pending' }],
        next: { task_id: answer.turn_id, since: text.length },
        more: false,
      };
    }
    await this.answers.record(tasks);
    const draft = await this.drafts.find(draft_id, actor);
    return {
      items: [{ text, status: task.status as AnswerStatus, error: task.error, draft }],
      next: null,
      more: false,
    };
  }

  /** Null if they are unknown. A tool that has not listed them yet is asked, but only before the first message to it. */
  private async modelsOf(
    runtime: Runtime & { models: Model[] },
    actor: Member,
    { mayAsk }: { mayAsk: boolean },
  ): Promise<Model[] | null> {
    if (runtime.models.length > 0) return runtime.models;
    if (!mayAsk) return null;
    const asked = this.bus
      .call(listRuntimeModels, { workspace_id: actor.workspace_id, runtime_id: runtime.id }, actor)
      .then(
        ({ models }) => models,
        (err: unknown) => {
          this.bus.log.info({ err }, 'the Builder goes on without a list of models');
          return null;
        },
      );
    return (await settlesWithin(asked, MODELS_PATIENCE_MS)) ? asked : null;
  }

  private skillsOf(actor: Member): Promise<SkillSummary[]> {
    return allPages((paging) => this.bus.call(listSkills, { ...paging, workspace_id: actor.workspace_id }, actor));
  }
}
