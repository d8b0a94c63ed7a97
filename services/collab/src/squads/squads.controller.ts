import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  addSquadMember,
  agentArchived,
  agentNotFound,
  archiveSquad,
  causedBy,
  createSquad,
  DEFAULT_PAGE_SIZE,
  getSquad,
  invocationNotAllowed,
  isAdmin,
  listSquads,
  manages,
  MAX_SQUAD_MEMBERS,
  removeSquadMember,
  RetinueError,
  setSquadRole,
  toPage,
  updateSquad,
  type AddSquadMember,
  type CreateSquad,
  type Member,
  type PagedInWorkspace,
  type SetSquadRole,
  type Squad,
  type SquadMemberRef,
  type SquadRef,
  type UpdateSquad,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import { Directory, refusalToRun, type Caller } from '../directory.js';
import { Feed, type Writing } from '../live/feed.js';
import { SQUAD_MEMBERS, squadNotFound, type SquadRow } from './squad-rows.js';

const SQUADS = `SELECT s.*, ${SQUAD_MEMBERS} FROM squads s WHERE workspace_id = $1`;

const notInSquad = () => new RetinueError('member_not_found', 'The squad has no such member.');

async function join(
  writing: Writing,
  squadId: string,
  { member_id, member_type = 'agent', role }: Pick<AddSquadMember, 'member_id' | 'member_type' | 'role'>,
) {
  const [others] = await writing.query<{ count: number }>(
    `WITH joined AS (
       INSERT INTO squad_members AS m (squad_id, member_id, member_type, role) VALUES ($1, $2, $3, coalesce($4, ''))
       ON CONFLICT (squad_id, member_id) DO UPDATE SET role = coalesce($4, m.role)
     ) SELECT count(*)::integer FROM squad_members WHERE squad_id = $1 AND member_id <> $2`,
    [squadId, member_id, member_type, role],
  );
  if (others!.count >= MAX_SQUAD_MEMBERS)
    throw RetinueError.invalid('member_id', `cannot be added: a squad has at most ${MAX_SQUAD_MEMBERS} members`);
}

@Controller()
export class SquadsController {
  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly directory: Directory,
  ) {}

  @Handles(createSquad)
  async create(input: CreateSquad, actor: Member) {
    const { workspace_id, name, leader_id, description = '', instructions = '', avatar_url = '' } = input;
    await this.assertMayAdd('agent', leader_id, actor);
    const { id } = await claimId(this.store, createSquad, input, actor);
    await this.feed.write(actor, async (writing) => {
      const [created] = await writing.query(
        `INSERT INTO squads (id, workspace_id, name, description, instructions, avatar_url, leader_id, creator_id)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (id) DO NOTHING RETURNING 1`,
        [id, workspace_id, name, description, instructions, avatar_url, leader_id, actor.user_id],
      );
      if (!created) return;
      await join(writing, id, { member_id: leader_id });
      writing.emit('squad.created', causedBy(actor), { squad_id: id, name, leader_id });
      writing.note({ type: 'squad', id });
    });
    return this.get({ workspace_id, squad_id: id }, actor);
  }

  @Handles(listSquads)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace, caller: Caller) {
    const rows = await this.store.query<SquadRow>(
      `${SQUADS} AND archived_at IS NULL AND position > $2 ORDER BY position LIMIT $3`,
      [workspace_id, cursor, limit + 1],
    );
    const page = toPage(rows, limit);
    return { ...page, items: await this.describe(page.items, caller) };
  }

  @Handles(getSquad)
  async get({ workspace_id, squad_id }: SquadRef, caller: Caller) {
    const rows = await this.store.query<SquadRow>(`${SQUADS} AND id = $2`, [workspace_id, squad_id]);
    if (rows.length === 0) throw squadNotFound();
    return (await this.describe(rows, caller))[0]!;
  }

  @Handles(updateSquad)
  async update({ workspace_id, squad_id, ...changes }: UpdateSquad, actor: Member) {
    const squad = await this.findManaged({ workspace_id, squad_id }, actor);
    const { leader_id } = changes;
    if (leader_id && leader_id !== squad.leader_id) await this.assertMayAdd('agent', leader_id, actor);
    return this.change(squad, actor, async (writing) => {
      await writing.query(
        `UPDATE squads s SET (name, description, instructions, avatar_url, leader_id) = (
           SELECT name, description, instructions, avatar_url, leader_id FROM jsonb_populate_record(s, $2)) WHERE id = $1`,
        [squad_id, JSON.stringify(changes)],
      );
      if (leader_id) await join(writing, squad_id, { member_id: leader_id });
      writing.emit('squad.updated', causedBy(actor), { squad_id, fields: Object.keys(changes) });
    });
  }

  /** Handing the issues over starts no run. */
  @Handles(archiveSquad)
  async archive(input: SquadRef, actor: Member) {
    const squad = await this.findManaged(input, actor);
    return this.change(squad, actor, async (writing, leaderId) => {
      await writing.query(
        `WITH archived AS (UPDATE squads SET archived_at = now() WHERE id = $1)
         UPDATE issues SET assignee_type = 'agent', assignee_id = $2, updated_at = now() WHERE assignee_id = $1`,
        [squad.id, leaderId],
      );
      writing.emit('squad.archived', causedBy(actor), { squad_id: squad.id, name: squad.name });
      writing.note({ type: 'issue' });
    });
  }

  @Handles(addSquadMember)
  async addMember(input: AddSquadMember, actor: Member) {
    const { squad_id, member_id, member_type = 'agent' } = input;
    const squad = await this.findManaged(input, actor);
    await this.assertMayAdd(member_type, member_id, actor);
    return this.change(squad, actor, async (writing) => {
      await join(writing, squad_id, input);
      writing.emit('squad.member_changed', causedBy(actor), { squad_id, member_id, change: 'added' });
    });
  }

  @Handles(setSquadRole)
  async setRole(input: SetSquadRole, actor: Member) {
    const { squad_id, member_id, role } = input;
    return this.change(await this.findManaged(input, actor), actor, async (writing) => {
      const [member] = await writing.query(
        'UPDATE squad_members SET role = $3 WHERE squad_id = $1 AND member_id = $2 RETURNING 1',
        [squad_id, member_id, role],
      );
      if (!member) throw notInSquad();
      writing.emit('squad.member_changed', causedBy(actor), { squad_id, member_id, change: 'role' });
    });
  }

  @Handles(removeSquadMember)
  async removeMember(input: SquadMemberRef, actor: Member) {
    const { squad_id, member_id } = input;
    return this.change(await this.findManaged(input, actor), actor, async (writing, leaderId) => {
      if (member_id === leaderId)
        throw new RetinueError('squad_needs_leader', 'This agent leads the squad. Choose another leader first.');
      const [member] = await writing.query(
        'DELETE FROM squad_members WHERE squad_id = $1 AND member_id = $2 RETURNING 1',
        [squad_id, member_id],
      );
      if (!member) throw notInSquad();
      writing.emit('squad.member_changed', causedBy(actor), { squad_id, member_id, change: 'removed' });
    });
  }

  private async findManaged(ref: SquadRef, actor: Member): Promise<Squad> {
    const squad = await this.get(ref, actor);
    if (squad.archived_at) throw squadNotFound();
    if (!squad.can_edit) throw new RetinueError('forbidden', "Only a squad's creator and admins can change it.");
    return squad;
  }

  /** Under the squad's lock, so that its leader stays a member whatever else is being changed. */
  private async change(
    { id, workspace_id }: Squad,
    actor: Member,
    write: (writing: Writing, leaderId: string) => Promise<void>,
  ): Promise<Squad> {
    await this.feed.write(actor, async (writing) => {
      const [squad] = await writing.query<{ leader_id: string }>(
        'UPDATE squads SET updated_at = now() WHERE id = $1 AND archived_at IS NULL RETURNING leader_id',
        [id],
      );
      if (!squad) throw squadNotFound();
      await write(writing, squad.leader_id);
      writing.note({ type: 'squad', id });
    });
    return this.get({ workspace_id, squad_id: id }, actor);
  }

  private async assertMayAdd(type: 'agent' | 'member', id: string, actor: Member): Promise<void> {
    const { people, agents } = await this.directory.lookUp(actor, [id]);
    if (type === 'member') {
      if (!people.get(id)?.is_member) throw new RetinueError('member_not_found', 'This workspace has no such member.');
      return;
    }
    const agent = agents.get(id);
    if (!agent) throw agentNotFound();
    if (!agent.may_run && !isAdmin(actor)) throw invocationNotAllowed();
    if (agent.placement.archived) throw agentArchived();
  }

  private async describe(squads: SquadRow[], caller: Caller): Promise<Squad[]> {
    const participants = await this.directory.lookUp(
      caller,
      squads.flatMap(({ members }) => members.map(({ member_id }) => member_id)),
    );
    return squads.map((squad) => ({
      ...squad,
      leader_name: participants.nameOf(squad.leader_id),
      members: squad.members.map((member) => ({
        ...member,
        name: participants.nameOf(member.member_id),
        avatar_url: participants.avatarOf(member.member_id),
        archived: participants.agents.get(member.member_id)?.placement.archived ?? false,
      })),
      can_edit: !squad.archived_at && manages(caller, squad.creator_id),
      can_run: !squad.archived_at && !refusalToRun(participants.agents.get(squad.leader_id)),
    }));
  }
}
