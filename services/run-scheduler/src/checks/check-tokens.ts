import { randomUUID } from 'node:crypto';
import { placeOfRun, TOKEN_PREFIXES, type Member, type RunActor, type RunConfiguration } from '@retinue/contracts';
import { hashToken, mintToken } from '@retinue/secrets';
import type { Sql } from '@retinue/store';

/** Lends a machine a token with which to fetch the agent's skills, for as long as `use` takes. It can change nothing. */
export async function withCheckToken<Result>(
  sql: Sql,
  { agent_id, skills }: RunConfiguration,
  { workspace_id, user_id }: Member,
  use: (check: { task_id: string; token: string }) => Promise<Result>,
): Promise<Result> {
  const [id, { token, hash }] = [randomUUID(), mintToken(TOKEN_PREFIXES.run)];
  const run: RunActor = {
    kind: 'run',
    workspace_id,
    agent_id,
    task_id: id,
    conversation_id: id,
    originator_id: user_id,
    skill_hashes: skills.map((skill) => skill.hash),
    ...placeOfRun({ kind: 'direct', id: null }, id),
    read_only: true,
  };
  await sql.query(`INSERT INTO check_tokens VALUES ($1, $2, now() + interval '30 seconds')`, [
    hash,
    JSON.stringify(run),
  ]);
  try {
    return await use({ task_id: id, token });
  } finally {
    await sql.query('DELETE FROM check_tokens WHERE hash = $1 OR expires_at < now()', [hash]);
  }
}

export async function checkHolding(sql: Sql, token: string): Promise<RunActor | undefined> {
  const [row] = await sql.query<{ run: RunActor }>(
    'SELECT run FROM check_tokens WHERE hash = $1 AND expires_at > now()',
    [hashToken(token)],
  );
  return row?.run;
}
