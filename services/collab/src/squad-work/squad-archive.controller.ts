import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import { archiveSquad, causedBy, type Member, type SquadRef } from '@retinue/contracts';
import { IssueRow } from '../issues/issue.entity.js';
import { SquadRow } from '../squads/squad.entity.js';
import { Squads } from '../squads/squads.js';

@Controller()
export class SquadArchiveController {
  constructor(private readonly squads: Squads) {}

  /** The squad's issues go to its leader in the same commit, so none is ever an archived squad's. That starts no run. */
  @Handles(archiveSquad)
  async archive({ squad_id }: SquadRef, actor: Member) {
    const squad = await this.squads.findManaged(squad_id, actor);
    return this.squads.change(squad, actor, async (transaction, { name, leader_id }) => {
      await transaction.manager.update(SquadRow, { id: squad_id }, { archived_at: () => 'now()' });
      await transaction.manager.update(
        IssueRow,
        { assignee_id: squad_id },
        { assignee_type: 'agent', assignee_id: leader_id, updated_at: () => 'now()' },
      );
      transaction.emit('squad.archived', causedBy(actor), { squad_id, name });
    });
  }
}
