import { Controller } from '@nestjs/common';
import { Bus, OnEvent } from '@retinue/bus';
import { collabHandlers, type DomainEvent } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Drafts } from './builder/drafts.js';
import { ChatAnswers } from './chats/chat-answers.js';
import { WriteBack } from './comments/write-back.js';
import { Directory } from './directory.js';
import { readTurns } from './turns/turn-requests.js';

/** What follows here from the other services' events. */
@Controller()
export class ReactionsController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly directory: Directory,
    private readonly writeBack: WriteBack,
    private readonly answers: ChatAnswers,
    private readonly drafts: Drafts,
  ) {}

  @OnEvent(collabHandlers.writeOutcomeBack)
  async writeOutcomeBack({ details: { turn_id, task_id } }: DomainEvent<'task.ended'>) {
    if (!turn_id) return;
    const tasks = await readTurns(this.bus, [turn_id]);
    const task = tasks.find((outcome) => outcome.task_id === task_id);
    if (task?.issue_id) await this.writeBack.record(task);
    else await this.answers.record(tasks);
  }

  @OnEvent(collabHandlers.closeDraft)
  async closeDraft(event: DomainEvent<'agent.created'>) {
    const { workspace_id, actor_id, details } = event;
    if (details.draft_id) await this.drafts.close({ workspace_id, user_id: actor_id!, draft_id: details.draft_id });
  }

  /** They may have been invited again by now. */
  @OnEvent(collabHandlers.leaveSquads)
  async leaveSquads(event: DomainEvent<'member.removed'>) {
    const { user_id } = event.details;
    const { people } = await this.directory.lookUp(event, [user_id]);
    if (!people.get(user_id)?.is_member) {
      await this.store.query(
        'DELETE FROM squad_members WHERE member_id = $2 AND squad_id IN (SELECT id FROM squads WHERE workspace_id = $1)',
        [event.workspace_id, user_id],
      );
    }
    await this.store.record('squad.leaver_removed', { workspace_id: event.workspace_id }, { user_id });
  }

  @OnEvent(collabHandlers.forgetWorkspace)
  async forgetWorkspace({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    for (const table of ['issues', 'issue_numbers', 'chats', 'squads', 'repositories'])
      await this.store.longTransaction((sql) =>
        sql.query(`DELETE FROM ${table} WHERE workspace_id = $1`, [workspace_id]),
      );
  }
}
