import { RetinueError, type RunActor, type Squad, type SquadMember } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

export type SquadRow = Omit<Squad, 'leader_name' | 'members' | 'can_edit' | 'can_run'> & {
  position: string;
  members: Pick<SquadMember, 'member_type' | 'member_id' | 'role'>[];
};

/** SQL: the `members` of the squad `s`, its leader first. */
export const SQUAD_MEMBERS = `(
  SELECT json_agg(m ORDER BY m.member_id <> s.leader_id, m.position) FROM squad_members m WHERE m.squad_id = s.id) AS members`;

export const squadNotFound = () =>
  new RetinueError('squad_not_found', 'This workspace has no such squad, or it is archived.');

/** For assigning it an issue. Archiving then waits for the commit, and hands over the issue that it would have missed. */
export async function holdSquad(transaction: Sql, id: string): Promise<void> {
  const [squad] = await transaction.query('SELECT FROM squads WHERE id = $1 AND archived_at IS NULL FOR SHARE', [id]);
  if (!squad) throw squadNotFound();
}

/** The squad that a run's prompt told it to lead, if any. */
export async function squadLedIn(sql: Sql, { turn_id }: RunActor): Promise<string | undefined> {
  const [turn] = await sql.query<{ squad_id: string | null }>('SELECT squad_id FROM turns WHERE id = $1', [turn_id]);
  return turn?.squad_id ?? undefined;
}
