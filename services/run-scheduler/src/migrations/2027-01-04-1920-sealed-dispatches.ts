import type { Dispatch } from '@retinue/contracts';
import { keyringFrom } from '@retinue/service';
import { migration } from '@retinue/store';

interface Unconfirmed {
  id: string;
  sealed_dispatch: string;
  originator_id: string;
  machine_owners: Dispatch['machine_owners'];
}

/** Release 0.2.0 sealed dispatches without three fields that a daemon now needs. No network could be restricted then. */
export const sealedDispatches = migration('SealedDispatches', '2027-01-04T19:20Z', async (runner, env) => {
  // Only a restore runs without the keys, and it goes on to end every task that has been dispatched.
  if (!env.RETINUE_SECRET_KEYS && !env.RETINUE_SECRET_KEYS_FILE) return;
  const tasks: Unconfirmed[] = await runner.query(
    `SELECT t.id, sealed_dispatch, originator_id, json_build_object(
       'agent', coalesce(r.owner_id = a.owner_id, false), 'run', coalesce(r.owner_id = originator_id, false)) AS machine_owners
     FROM tasks t JOIN scheduled_agents a USING (agent_id) LEFT JOIN runtimes r ON r.id = t.runtime_id AND r.runtime_mode = 'local'
     WHERE holds_slot AND sealed_dispatch IS NOT NULL`,
  );
  const keyring = keyringFrom(env);
  for (const { id, sealed_dispatch, originator_id, machine_owners } of tasks) {
    const stored = keyring.open<Partial<Dispatch>>(sealed_dispatch, `tasks:${id}`);
    const dispatch = { sandbox: { network: 'internet', allowed_hosts: [] }, originator_id, machine_owners, ...stored };
    await runner.query('UPDATE tasks SET sealed_dispatch = $2 WHERE id = $1', [
      id,
      keyring.seal(dispatch, `tasks:${id}`),
    ]);
  }
});
