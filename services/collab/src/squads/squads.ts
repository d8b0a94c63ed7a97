import { Injectable } from '@nestjs/common';
import {
  agentArchived,
  agentNotFound,
  invocationNotAllowed,
  isAdmin,
  manages,
  MAX_SQUAD_MEMBERS,
  RetinueError,
  type AddSquadMember,
  type Member,
  type RunActor,
  type Squad,
} from '@retinue/contracts';
import { insertIfNew, Store, type Sql, type Transaction } from '@retinue/store';
import { IsNull } from 'typeorm';
import { Directory, refusalToRun, type Caller } from '../directory.js';
import { TurnRow } from '../turns/turn.entity.js';
import { RunReads } from '../vouching/run-reads.js';
import { squadsAsGiven, squadVouching } from './squad-vouching.js';
import { SquadMemberRow, SquadRow } from './squad.entity.js';
import { findSquad, type SquadWithMembers } from './squads.queries.js';

export const squadNotFound = () =>
  new RetinueError('squad_not_found', 'This workspace has no such squad, or it is archived.');

/** Holds a squad that is being assigned an issue. Archiving then waits, and hands over the issue that it would have missed. */
export async function holdSquad({ manager }: Transaction, id: string): Promise<void> {
  const where = { id, archived_at: IsNull() };
  if (!(await manager.findOne(SquadRow, { where, lock: { mode: 'pessimistic_read' } }))) throw squadNotFound();
}

/** Finds the squad that a run's prompt told it to lead, if there is one. */
export async function squadLedIn({ manager }: Sql, { turn_id }: RunActor): Promise<string | undefined> {
  const turn = turn_id ? await manager.findOneBy(TurnRow, { id: turn_id }) : null;
  return turn?.squad_id ?? undefined;
}

/** Adds a member to a squad that the transaction has locked. One who is there keeps their role, unless another is given. */
export async function joinSquad(
  transaction: Transaction,
  squad_id: string,
  { member_id, member_type = 'agent', role }: Pick<AddSquadMember, 'member_id' | 'member_type' | 'role'>,
): Promise<void> {
  const { manager } = transaction;
  if (await insertIfNew(transaction, SquadMemberRow, { squad_id, member_id, member_type, role })) {
    if ((await manager.countBy(SquadMemberRow, { squad_id })) > MAX_SQUAD_MEMBERS)
      throw RetinueError.invalid('member_id', `cannot be added: a squad has at most ${MAX_SQUAD_MEMBERS} members`);
  } else if (role !== undefined) await manager.update(SquadMemberRow, { squad_id, member_id }, { role });
}

/** Shows squads, and guards the changes that people make to them. */
@Injectable()
export class Squads {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
    private readonly runReads: RunReads,
  ) {}

  async get(id: string, caller: Caller): Promise<Squad> {
    const squad = await findSquad(this.store, caller.workspace_id, id);
    if (!squad) throw squadNotFound();
    return (await this.describe([squad], caller))[0]!;
  }

  async findManaged(id: string, actor: Member): Promise<SquadRow> {
    const squad = await findSquad(this.store, actor.workspace_id, id);
    if (!squad || squad.archived_at) throw squadNotFound();
    if (!manages(actor, squad.creator_id))
      throw new RetinueError('forbidden', "Only a squad's creator and admins can change it.");
    return squad;
  }

  /** Makes a change under the squad's lock, so that its leader stays a member whatever else is being changed. */
  async change(
    { id }: SquadRow,
    actor: Member,
    write: (transaction: Transaction, locked: SquadRow) => Promise<void>,
  ): Promise<Squad> {
    await this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      const where = { id, archived_at: IsNull() };
      const locked = await manager.findOne(SquadRow, { where, lock: { mode: 'for_no_key_update' } });
      if (!locked) throw squadNotFound();
      const read = async () => (await findSquad(transaction, locked.workspace_id, id))!;
      const before = await read();
      await write(transaction, locked);
      const vouched_by = await squadVouching.edited(transaction, before, await read(), actor.user_id);
      await manager.update(SquadRow, { id }, { vouched_by, updated_at: () => 'now()' });
    });
    return this.get(id, actor);
  }

  async assertMayAdd(type: 'agent' | 'member', id: string, actor: Member): Promise<void> {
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

  async describe(squads: SquadWithMembers[], caller: Caller): Promise<Squad[]> {
    const participants = await this.directory.lookUp(
      caller,
      squads.flatMap(({ members }) => members.map(({ member_id }) => member_id)),
    );
    const given = await squadsAsGiven(this.store, squads, await this.runReads.runners(caller));
    return given.map((squad) => ({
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
