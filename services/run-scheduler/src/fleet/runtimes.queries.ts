import type { Model, Runtime } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

export type RuntimeView = Runtime & {
  position: string;
  models: Model[];
  models_are_fresh: boolean;
  /** The runtime went offline a moment ago, as it does when its gateway is replaced. */
  has_just_gone: boolean;
  command_name: string | null;
};

/** Reads one runtime or a page of them, each with its machine and profile. Ages go by Postgres's clock. */
export function readRuntimes(
  sql: Sql,
  workspaceId: string,
  { id, after = '0', limit = 1 }: { id?: string; after?: string; limit?: number },
): Promise<RuntimeView[]> {
  return sql.query(
    `SELECT r.*, m.daemon_id, m.daemon_version, m.device_info, m.last_seen_at, p.command_name,
       CASE WHEN r.offline_since IS NULL THEN 'online' ELSE 'offline' END AS status,
       coalesce(r.offline_since > now() - interval '2 seconds', false) AS has_just_gone,
       coalesce(r.models_read_at > now() - interval '1 hour', false) AS models_are_fresh
     FROM runtimes r JOIN machines m ON m.id = r.machine_id LEFT JOIN profiles p ON p.id = r.profile_id
     WHERE r.workspace_id = $1 AND ($2::uuid IS NULL OR r.id = $2) AND r.position > $3
     ORDER BY r.position LIMIT $4`,
    [workspaceId, id, after, limit],
  );
}
