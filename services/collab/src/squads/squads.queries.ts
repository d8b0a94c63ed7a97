import type { Sql } from '@retinue/store';
import type { SquadMemberRow, SquadRow } from './squad.entity.js';

/** The leader is the first of the members. */
export type SquadWithMembers = SquadRow & { members: Pick<SquadMemberRow, 'member_type' | 'member_id' | 'role'>[] };

/** Reads a squad, archived or not, and its members as they were at one moment. */
export async function findSquad(sql: Sql, workspaceId: string, id: string): Promise<SquadWithMembers | undefined> {
  const [squad] = await sql.query<SquadWithMembers>(
    `SELECT s.*, (
       SELECT json_agg(m ORDER BY m.member_id <> s.leader_id, m.position) FROM squad_members m WHERE m.squad_id = s.id
     ) AS members FROM squads s WHERE workspace_id = $1 AND id = $2`,
    [workspaceId, id],
  );
  return squad;
}

/** Reads a workspace's next active squads with their members, oldest first. */
export const nextSquads = (sql: Sql, workspaceId: string, after: string, limit: number): Promise<SquadWithMembers[]> =>
  sql.query(
    `SELECT s.*, (
       SELECT json_agg(m ORDER BY m.member_id <> s.leader_id, m.position) FROM squad_members m WHERE m.squad_id = s.id
     ) AS members FROM squads s
     WHERE workspace_id = $1 AND archived_at IS NULL AND position > $2 ORDER BY position LIMIT $3`,
    [workspaceId, after, limit],
  );

/** Takes a person out of every squad of a workspace. TypeORM cannot delete through a join. */
export async function leaveAllSquads(sql: Sql, workspaceId: string, userId: string): Promise<void> {
  await sql.query(
    'DELETE FROM squad_members USING squads WHERE squad_id = squads.id AND workspace_id = $1 AND member_id = $2',
    [workspaceId, userId],
  );
}
