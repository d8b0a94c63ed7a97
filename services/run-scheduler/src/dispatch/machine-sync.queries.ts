import type { Sql } from '@retinue/store';

export interface Assigned {
  id: string;
  boot_id: string;
}

/** Lists the tasks that hold a slot on each of these machines, in the order asked. Every heartbeat needs its list. */
export async function readAssigned(sql: Sql, machineIds: string[]): Promise<Assigned[][]> {
  const machines = await sql.query<{ tasks: Assigned[] }>(
    `SELECT (SELECT coalesce(json_agg(task), '[]') FROM (SELECT id, boot_id FROM tasks WHERE machine_id = asked.id AND holds_slot) task) AS tasks
     FROM unnest($1::uuid[]) WITH ORDINALITY AS asked (id, index) ORDER BY index`,
    [machineIds],
  );
  return machines.map(({ tasks }) => tasks);
}
