import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  askBuilder,
  isFinal,
  listRuntimeModels,
  RetinueError,
  watchBuilder,
  type AnswerStatus,
  type AskBuilder,
  type BuilderReply,
  type Member,
  type Model,
  type Runtime,
  type StreamRead,
  type WatchBuilder,
} from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { claimId, Store } from '@retinue/store';
import { ChatAnswers } from '../chats/chat-answers.js';
import { ChatMessageRow } from '../chats/chat.entity.js';
import { Chats } from '../chats/chats.js';
import { proseOf } from '../drafts/draft-block.js';
import { DraftRow } from '../drafts/draft.entity.js';
import { shownToBuilder, type Choices } from '../drafts/merge.js';
import { builderGuide } from '../prompts/guides.js';
import { assertNotBlank, cut } from '../text.js';
import { readTurns } from '../turns/turn-outcomes.js';
import { TurnRow } from '../turns/turn.entity.js';
import { Drafts, readDraft, replyPending } from './drafts.js';

const MODELS_PATIENCE_MS = 5_000;
/** This much of a description is enough to choose a skill by. */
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
    const [models, skills, people] = await Promise.all([
      this.modelsOf(runtime, actor, { mayAsk: found.choices === null }),
      this.drafts.skillsOf(actor),
      this.drafts.membersOf(actor),
    ]);
    const { id } = claimId(input);
    return this.chats.send(found, actor, { id, content }, async (transaction) => {
      const { draft, pending_task_id, placement } = await readDraft(transaction, draft_id, actor);
      if (pending_task_id) throw replyPending();
      if (placement !== found.placement)
        throw new RetinueError('unavailable', 'The draft has just moved to another runtime. Try again.');
      const choices: Choices = { models: idsOf(models), skills: idsOf(skills), members: idsOf(people) };
      await transaction.manager.update(DraftRow, { id: draft_id }, { edited: [], choices, shown: draft });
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
        prompt: { text: JSON.stringify(prompt), guide: builderGuide },
      };
    });
  }

  /** A task that is retried goes on as the same reply, though only its first attempt wakes the stream at once. */
  @Handles(watchBuilder)
  async watch(
    { draft_id, task_id, since }: WatchBuilder,
    actor: Member,
  ): Promise<StreamRead<WatchBuilder, BuilderReply>> {
    await readDraft(this.store, draft_id, actor);
    const turnId = await this.turnOfReply(draft_id, task_id);
    const tasks = await readTurns(this.bus, [turnId]);
    const task = tasks.at(-1);
    const text = proseOf(task?.text ?? '', { isWhole: task?.status === 'completed' });
    if (!task || !isFinal(task.status)) {
      return {
        items: text.length === since ? [] : [{ text, status: 'pending' }],
        next: { task_id: turnId, since: text.length },
        more: false,
      };
    }
    await this.answers.record(tasks);
    const [draft, answer] = await Promise.all([
      readDraft(this.store, draft_id, actor),
      this.store.manager.findOneBy(ChatMessageRow, { chat_id: draft_id, turn_id: turnId, role: 'assistant' }),
    ]);
    return {
      items: [{ text, status: task.status as AnswerStatus, error: task.error, draft, unapplied: answer?.unapplied }],
      next: null,
      more: false,
    };
  }

  /** A reply is named by its turn's first task or, while it is pending, by the task that is retrying it. */
  private async turnOfReply(chat_id: string, task_id: string): Promise<string> {
    const { manager } = this.store;
    if (await manager.existsBy(TurnRow, { id: task_id, chat_id })) return task_id;
    const answer = await manager.findOneBy(ChatMessageRow, { chat_id, task_id, status: 'pending' });
    if (!answer) throw new RetinueError('task_not_found', 'This draft has no such reply.');
    return answer.turn_id;
  }

  /** Returns null if the models are unknown. A tool that has not listed them yet is asked, but only before the first message to it. */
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
}
