import { Controller } from '@nestjs/common';
import { Handles, OnEvent } from '@retinue/bus';
import {
  addSquadMember,
  causedBy,
  collabHandlers,
  removeSquadMember,
  RetinueError,
  setSquadRole,
  type AddSquadMember,
  type DomainEvent,
  type Member,
  type SetSquadRole,
  type SquadMemberRef,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Directory } from '../directory.js';
import { SquadMemberRow } from './squad.entity.js';
import { joinSquad, Squads } from './squads.js';
import { leaveAllSquads } from './squads.queries.js';

const notInSquad = () => new RetinueError('member_not_found', 'The squad has no such member.');

@Controller()
export class SquadMembersController {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
    private readonly squads: Squads,
  ) {}

  @Handles(addSquadMember)
  async add(input: AddSquadMember, actor: Member) {
    const { squad_id, member_id, member_type = 'agent' } = input;
    const squad = await this.squads.findManaged(squad_id, actor);
    await this.squads.assertMayAdd(member_type, member_id, actor);
    return this.squads.change(squad, actor, async (transaction) => {
      await joinSquad(transaction, squad_id, input);
      transaction.emit('squad.member_changed', causedBy(actor), { squad_id, member_id, change: 'added' });
    });
  }

  @Handles(setSquadRole)
  async setRole({ squad_id, member_id, role }: SetSquadRole, actor: Member) {
    const squad = await this.squads.findManaged(squad_id, actor);
    return this.squads.change(squad, actor, async (transaction) => {
      const { affected } = await transaction.manager.update(SquadMemberRow, { squad_id, member_id }, { role });
      if (!affected) throw notInSquad();
      transaction.emit('squad.member_changed', causedBy(actor), { squad_id, member_id, change: 'role' });
    });
  }

  @Handles(removeSquadMember)
  async remove({ squad_id, member_id }: SquadMemberRef, actor: Member) {
    const squad = await this.squads.findManaged(squad_id, actor);
    return this.squads.change(squad, actor, async (transaction, { leader_id }) => {
      if (member_id === leader_id)
        throw new RetinueError('squad_needs_leader', 'This agent leads the squad. Choose another leader first.');
      const { affected } = await transaction.manager.delete(SquadMemberRow, { squad_id, member_id });
      if (!affected) throw notInSquad();
      transaction.emit('squad.member_changed', causedBy(actor), { squad_id, member_id, change: 'removed' });
    });
  }

  /** The person may have joined the workspace again by now, and then stays in its squads. */
  @OnEvent(collabHandlers.leaveSquads)
  async leaveSquads({ workspace_id, details: { user_id } }: DomainEvent<'member.removed'>) {
    const { people } = await this.directory.lookUp({ workspace_id }, [user_id]);
    if (people.get(user_id)?.is_member) return;
    await this.store.transaction(async (transaction) => {
      await leaveAllSquads(transaction, workspace_id, user_id);
      transaction.emit('squad.leaver_removed', { workspace_id }, { user_id });
    });
  }
}
