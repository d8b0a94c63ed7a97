import type { DetectedTool, EnrolledWorkspaces, MachineStatus } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

export interface Heartbeat {
  id: string;
  fingerprint: string;
  silent_after_ms: number;
}

export interface ChangedRuntime {
  id: string;
  workspace_id: string;
}

/**
 * Stores heartbeats, and says for each whether its machine is online and unchanged. A machine that is locked holds up
 * no other: it counts as changed, and waits for its lock when it is registered.
 */
export async function noteHeartbeats(sql: Sql, heartbeats: Heartbeat[]): Promise<boolean[]> {
  const heard = await sql.query<Pick<Heartbeat, 'id' | 'fingerprint'>>(
    `UPDATE machines m SET last_seen_at = now(), silent_at = now() + silent_after_ms * interval '1 ms'
     FROM json_to_recordset($1) AS beat (id uuid, fingerprint text, silent_after_ms float8)
     WHERE m.id = ANY(ARRAY(SELECT id FROM machines WHERE id = ANY($2) FOR NO KEY UPDATE SKIP LOCKED))
       AND m.id = beat.id AND m.fingerprint = beat.fingerprint AND m.online
     RETURNING m.id, m.fingerprint`,
    [JSON.stringify(heartbeats), heartbeats.map(({ id }) => id)],
  );
  const fingerprints = new Map(heard.map(({ id, fingerprint }) => [id, fingerprint]));
  return heartbeats.map(({ id, fingerprint }) => fingerprints.get(id) === fingerprint);
}

/** Finds the machine's daemon, if it is not the one that sent this status, and has neither gone silent nor hung up. */
export async function readOtherDaemon(
  sql: Sql,
  machineId: string,
  { boot_id, connection }: MachineStatus,
): Promise<{ boot_id: string; device_info: string } | undefined> {
  const [other] = await sql.query<{ boot_id: string; device_info: string }>(
    `SELECT boot_id, device_info FROM machines
     WHERE id = $1 AND boot_id <> $2 AND connection <> $3
       AND connection IS DISTINCT FROM closed_connection AND silent_at > now()`,
    [machineId, boot_id, connection],
  );
  return other;
}

/** Stores a machine's status, and returns true, unless its connection has closed or a newer status has overtaken it. */
export async function registerMachine(
  sql: Sql,
  { id, fingerprint, silent_after_ms }: Heartbeat,
  daemonId: string,
  status: MachineStatus,
): Promise<boolean> {
  const stored = await sql.query(
    `INSERT INTO machines AS m (id, daemon_id, device_info, max_concurrent_tasks, online, boot_id, connection,
       status_sent_at, fingerprint, profile_ids, daemon_version, last_seen_at, silent_at)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, now(), now() + $12 * interval '1 ms')
     ON CONFLICT (id) DO UPDATE SET device_info = $3, max_concurrent_tasks = $4, online = $5, boot_id = $6,
       connection = $7, status_sent_at = $8, fingerprint = $9, profile_ids = $10, daemon_version = $11,
       last_seen_at = now(), silent_at = excluded.silent_at,
       previous_boot_id = CASE WHEN m.boot_id = $6 THEN m.previous_boot_id ELSE m.boot_id END
     WHERE m.closed_connection IS DISTINCT FROM $7
       AND (m.boot_id <> $6 OR m.status_sent_at <= $8)
       AND (m.previous_boot_id IS DISTINCT FROM $6 OR NOT m.online)
     RETURNING 1`,
    [
      id,
      daemonId,
      status.device_info,
      status.max_concurrent_tasks,
      status.accepting,
      status.boot_id,
      status.connection,
      status.sent_at,
      fingerprint,
      status.tools.flatMap(({ profile_id }) => profile_id ?? []),
      status.version,
      silent_after_ms,
    ],
  );
  return stored.length > 0;
}

/**
 * Puts online one runtime for each of these tools in each of the machine's workspaces, and all its others offline.
 * One that a person has deleted is passed over.
 * A custom profile counts only in its own workspace, and only while its command is the one that was allowed.
 * If the machine is not accepting work, all its runtimes are offline, and their metadata says why.
 */
export function registerRuntimes(
  sql: Sql,
  machineId: string,
  { owner_id, workspace_ids, mode }: EnrolledWorkspaces,
  tools: (DetectedTool & { label?: string })[],
  isAccepting: boolean,
): Promise<ChangedRuntime[]> {
  return sql.query(
    `WITH present AS (
       INSERT INTO runtimes (machine_id, owner_id, runtime_mode, visibility, workspace_id, provider, profile_id, name, metadata, offline_since)
       SELECT $1, $2, $5, CASE WHEN $5 = 'cloud' THEN 'public' ELSE 'private' END, enrolled.workspace_id, tool.provider,
         tool.profile_id, format('%s (%s)', coalesce(p.display_name, tool.label), tool.host), tool.metadata,
         CASE WHEN NOT $6 THEN now() END
       FROM unnest($3::uuid[]) AS enrolled (workspace_id)
       CROSS JOIN json_to_recordset($4)
         AS tool (provider text, label text, host text, metadata jsonb, profile_id uuid, profile_fingerprint text)
       LEFT JOIN profiles p ON p.id = tool.profile_id AND p.workspace_id = enrolled.workspace_id AND p.enabled
         AND p.fingerprint = tool.profile_fingerprint AND p.protocol_family = tool.provider
       WHERE tool.label IS NOT NULL AND (tool.profile_id IS NULL OR p.id IS NOT NULL)
         AND NOT EXISTS (SELECT FROM deleted_runtimes d WHERE d.machine_id = $1 AND d.workspace_id = enrolled.workspace_id
                         AND d.provider = tool.provider AND d.profile_id IS NOT DISTINCT FROM tool.profile_id)
       ON CONFLICT (machine_id, workspace_id, coalesce(profile_id, machine_id), provider) DO UPDATE
         SET name = excluded.name, metadata = excluded.metadata, updated_at = now(),
           offline_since = CASE WHEN NOT $6 THEN coalesce(runtimes.offline_since, now()) END,
           models_read_at = CASE WHEN runtimes.metadata = excluded.metadata THEN runtimes.models_read_at END
       RETURNING id, workspace_id
     ), absent AS (
       UPDATE runtimes SET offline_since = now()
       WHERE machine_id = $1 AND offline_since IS NULL AND id NOT IN (SELECT id FROM present) RETURNING id, workspace_id
     )
     SELECT * FROM present UNION ALL SELECT * FROM absent`,
    [machineId, owner_id, workspace_ids, JSON.stringify(tools), mode, isAccepting],
  );
}

/** Takes offline the machines whose heartbeats have stopped, and their runtimes. */
export const takeSilentOffline = (sql: Sql): Promise<ChangedRuntime[]> =>
  sql.query(
    `WITH silent AS (UPDATE machines SET online = false WHERE online AND silent_at < now() RETURNING id)
     UPDATE runtimes SET offline_since = now()
     WHERE offline_since IS NULL AND machine_id IN (SELECT id FROM silent) RETURNING id, workspace_id`,
  );

/** The closed connection is remembered, so that a status it sent just before cannot bring the machine back. */
export const closeConnection = (sql: Sql, machineId: string, connection: string): Promise<ChangedRuntime[]> =>
  sql.query(
    `WITH closed AS (
       UPDATE machines SET closed_connection = $2, online = online AND connection <> $2 WHERE id = $1 RETURNING id, online
     )
     UPDATE runtimes SET offline_since = now()
     WHERE offline_since IS NULL AND machine_id IN (SELECT id FROM closed WHERE NOT online) RETURNING id, workspace_id`,
    [machineId, connection],
  );

/** Takes a machine's runtimes in one workspace offline, and has the machine registered again at its next heartbeat. */
export const withdrawRuntimes = (sql: Sql, machineId: string, workspaceId: string): Promise<ChangedRuntime[]> =>
  sql.query(
    `WITH changed AS (UPDATE machines SET fingerprint = NULL WHERE id = $1 RETURNING id)
     UPDATE runtimes SET offline_since = coalesce(offline_since, now())
     WHERE machine_id IN (SELECT id FROM changed) AND workspace_id = $2 RETURNING id, workspace_id`,
    [machineId, workspaceId],
  );

/** Takes a machine offline. Its runtimes show the reason until a daemon that can be served registers them again. */
export const refuseMachine = (sql: Sql, machineId: string, reason: string): Promise<ChangedRuntime[]> =>
  sql.query(
    `WITH refused AS (UPDATE machines SET online = false, fingerprint = NULL, daemon_version = NULL WHERE id = $1 RETURNING id)
     UPDATE runtimes SET offline_since = coalesce(offline_since, now()), metadata = metadata || jsonb_build_object('problem', $2::text)
     WHERE machine_id IN (SELECT id FROM refused) RETURNING id, workspace_id`,
    [machineId, reason],
  );
