import type { MachineReason, McpServerConfig } from '@retinue/contracts';
import { reachOf, readAllowedNetworks } from '@retinue/fetching';
import { readSettings, type Environment } from '@retinue/observability';
import { keyringFrom } from '@retinue/service';
import { migration } from '@retinue/store';
import type { QueryRunner } from 'typeorm';
import { holdsCredentials, obstacleIn } from '../library/delivery.js';
import { LIBRARY_CONFIG } from '../library/library-server.entity.js';
import { RegistrySettings } from '../settings.js';

/** A server moves to the broker only where it will go on working. With no credentials, a tool may have signed in to it. */
async function reasonFor(config: McpServerConfig, holds: boolean, env: Environment): Promise<MachineReason | null> {
  const obstacle = obstacleIn(config);
  if (obstacle) return obstacle;
  const allowed = readAllowedNetworks(readSettings(RegistrySettings, env).fetch_allowed_networks);
  return holds && (await reachOf(new URL(config.url!), allowed)) === 'public' ? null : 'predates_broker';
}

/** SQL alone cannot judge the servers from before the broker, since their configurations are sealed. */
async function judgeServers(runner: QueryRunner, env: Environment): Promise<void> {
  const rows: { id: string; sealed_config: string }[] = await runner.query(
    'SELECT id, sealed_config FROM library_servers WHERE NOT is_judged',
  );
  const verdicts = await Promise.all(
    rows.map(async ({ id, sealed_config }) => {
      const config = LIBRARY_CONFIG.open(keyringFrom(env), id, sealed_config);
      const holds = holdsCredentials(config);
      return { id, holds, reason: await reasonFor(config, holds, env) };
    }),
  );
  for (const { id, holds, reason } of verdicts) {
    await runner.query('UPDATE library_servers SET machine_reason = $2, holds_credentials = $3 WHERE id = $1', [
      id,
      reason,
      holds,
    ]);
    // Only an assignment that has been taking credentials to a machine counts as approved.
    if (!holds || reason === null)
      await runner.query('UPDATE assignments SET predates_approval = false WHERE server_id = $1', [id]);
  }
}

export const judgeEarlierServers = migration('JudgeEarlierServers', '2027-01-04T19:00Z', async (runner, env) => {
  await judgeServers(runner, env);
  await runner.query(
    `ALTER TABLE library_servers DROP is_judged, ALTER machine_reason DROP DEFAULT;
     ALTER TABLE assignments ALTER approved_for DROP NOT NULL;
     UPDATE assignments SET approved_for = NULL WHERE predates_approval;
     ALTER TABLE assignments DROP predates_approval;`,
  );
});
