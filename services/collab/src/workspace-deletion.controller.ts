import { Controller } from '@nestjs/common';
import { OnEvent } from '@retinue/bus';
import { collabHandlers, type DomainEvent } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { ChatRow } from './chats/chat.entity.js';
import { IssueNumberRow, IssueRow } from './issues/issue.entity.js';
import { RepositoryLinkRow } from './repositories/repository-link.entity.js';
import { SquadRow } from './squads/squad.entity.js';
import { dropCommandsOfWorkspace } from './turns/turns.queries.js';

@Controller()
export class WorkspaceDeletionController {
  constructor(private readonly store: Store) {}

  /** The rows of the other tables go with the issue, chat or squad that they belong to. */
  @OnEvent(collabHandlers.forgetWorkspace)
  async forgetWorkspace({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    await this.store.longTransaction((transaction) => dropCommandsOfWorkspace(transaction, workspace_id));
    for (const entity of [IssueRow, IssueNumberRow, ChatRow, SquadRow, RepositoryLinkRow])
      await this.store.longTransaction(({ manager }) => manager.delete(entity, { workspace_id }));
  }
}
