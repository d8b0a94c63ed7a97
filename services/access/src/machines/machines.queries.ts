import type { EnrolledWorkspaces } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { MachineRow } from './machine.entity.js';

type NewMachine = Pick<MachineRow, 'id' | 'namespace' | 'daemon_id' | 'name' | 'mode' | 'owner_id'>;

/** A daemon that enrols again keeps its machine's id, mode and owner. Either way, the row is then locked. */
export async function addOrRenameMachine(
  sql: Sql,
  { id, namespace, daemon_id, name, mode, owner_id }: NewMachine,
): Promise<MachineRow> {
  const [machine] = await sql.query<MachineRow>(
    `INSERT INTO machines (id, namespace, daemon_id, name, mode, owner_id) VALUES ($1, $2, $3, $4, $5, $6)
     ON CONFLICT (namespace, daemon_id) DO UPDATE SET name = excluded.name RETURNING *`,
    [id, namespace, daemon_id, name, mode, owner_id],
  );
  return machine!;
}

/** The scheduler asks this for every machine at once when they all reconnect. */
export async function machineWithWorkspaces(sql: Sql, id: string): Promise<EnrolledWorkspaces | null> {
  const [machine] = await sql.query<EnrolledWorkspaces>(
    `SELECT owner_id, daemon_id, mode, array(SELECT workspace_id FROM enrolments WHERE machine_id = $1) AS workspace_ids
     FROM machines WHERE id = $1`,
    [id],
  );
  return machine ?? null;
}
