import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  createSquad,
  DEFAULT_PAGE_SIZE,
  diffSquadRevisions,
  getSquad,
  listSquadRevisions,
  listSquads,
  rollBackSquad,
  toPage,
  updateSquad,
  type CreateSquad,
  type InputOf,
  type Member,
  type PagedInWorkspace,
  type SquadRef,
  type UpdateSquad,
} from '@retinue/contracts';
import { claimId, insertIfNew, Store } from '@retinue/store';
import type { Caller } from '../directory.js';
import { squadHistory } from './squad-history.js';
import { squadVouching } from './squad-vouching.js';
import { SquadRow } from './squad.entity.js';
import { joinSquad, Squads } from './squads.js';
import { nextSquads } from './squads.queries.js';

@Controller()
export class SquadsController {
  constructor(
    private readonly store: Store,
    private readonly squads: Squads,
  ) {}

  @Handles(createSquad)
  async create(input: CreateSquad, actor: Member) {
    const { workspace_id, name, leader_id, description = '', instructions = '', avatar_url = '' } = input;
    await this.squads.assertMayAdd('agent', leader_id, actor);
    const { id } = claimId(input);
    await this.store.transaction(async (transaction) => {
      const squad = { id, workspace_id, name, description, instructions, avatar_url, leader_id };
      const vouched_by = squadVouching.made({ ...squad, members: [] }, actor.user_id);
      if (!(await insertIfNew(transaction, SquadRow, { ...squad, vouched_by, creator_id: actor.user_id }))) return;
      await joinSquad(transaction, id, { member_id: leader_id });
      transaction.emit('squad.created', causedBy(actor), { squad_id: id, name, leader_id });
    });
    return this.squads.get(id, actor);
  }

  @Handles(listSquads)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace, caller: Caller) {
    const page = toPage(await nextSquads(this.store, workspace_id, cursor, limit + 1), limit);
    return { ...page, items: await this.squads.describe(page.items, caller) };
  }

  @Handles(getSquad)
  get({ squad_id }: SquadRef, caller: Caller) {
    return this.squads.get(squad_id, caller);
  }

  @Handles(updateSquad)
  async update({ workspace_id: _workspace, squad_id, base_revision, ...changes }: UpdateSquad, actor: Member) {
    const squad = await this.squads.findManaged(squad_id, actor);
    const { leader_id } = changes;
    if (leader_id && leader_id !== squad.leader_id) await this.squads.assertMayAdd('agent', leader_id, actor);
    return this.squads.change(squad, actor, async (transaction, locked) => {
      const edit = { author_id: actor.user_id, base_revision };
      const revision = await squadHistory.revise(transaction, locked, { ...locked, ...changes }, edit);
      await transaction.manager.update(SquadRow, { id: squad_id }, { ...changes, revision });
      if (leader_id) await joinSquad(transaction, squad_id, { member_id: leader_id });
      transaction.emit('squad.updated', causedBy(actor), { squad_id, fields: Object.keys(changes) });
    });
  }

  @Handles(listSquadRevisions)
  async listRevisions(input: InputOf<typeof listSquadRevisions>, actor: Member) {
    return squadHistory.list(this.store, await this.squads.findManaged(input.squad_id, actor), input);
  }

  @Handles(diffSquadRevisions)
  async diff(input: InputOf<typeof diffSquadRevisions>, actor: Member) {
    return squadHistory.diff(this.store, await this.squads.findManaged(input.squad_id, actor), input);
  }

  @Handles(rollBackSquad)
  async rollBack({ revision, ...input }: InputOf<typeof rollBackSquad>, actor: Member) {
    const texts = await squadHistory.textsAt(
      this.store,
      await this.squads.findManaged(input.squad_id, actor),
      revision,
    );
    return this.update({ ...input, ...texts }, actor);
  }
}
