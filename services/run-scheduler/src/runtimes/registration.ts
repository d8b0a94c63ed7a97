import type { DetectedTool, EnrolledWorkspaces } from '@retinue/contracts';
import { toolById } from '@retinue/harnesses';
import type { Transaction } from '@retinue/store';

/**
 * Puts online one runtime for each of these tools in each of the machine's workspaces, and all its others offline.
 * A custom profile counts only in its own workspace, and only while its command is the one that was allowed.
 * @param isAccepting If not, all are offline, and their metadata says why.
 */
export async function registerRuntimes(
  transaction: Transaction,
  machineId: string,
  enrolment: EnrolledWorkspaces,
  detected: DetectedTool[],
  isAccepting: boolean,
) {
  const distinct = new Map(
    detected.map((tool) => [tool.profile_id ?? tool.provider, { ...tool, label: toolById(tool.provider)?.label }]),
  );
  await transaction.query(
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
       ON CONFLICT (machine_id, workspace_id, coalesce(profile_id, machine_id), provider) DO UPDATE
         SET name = excluded.name, metadata = excluded.metadata, updated_at = now(),
           offline_since = CASE WHEN NOT $6 THEN coalesce(runtimes.offline_since, now()) END,
           models_read_at = CASE WHEN runtimes.metadata = excluded.metadata THEN runtimes.models_read_at END
       RETURNING id
     )
     UPDATE runtimes SET offline_since = now()
     WHERE machine_id = $1 AND offline_since IS NULL AND id NOT IN (SELECT id FROM present)`,
    [
      machineId,
      enrolment.owner_id,
      enrolment.workspace_ids,
      JSON.stringify([...distinct.values()]),
      enrolment.mode,
      isAccepting,
    ],
  );
}
