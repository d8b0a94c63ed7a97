import { randomUUID } from 'node:crypto';
import { placeOfRun, TOKEN_PREFIXES, type Member, type RunActor, type RunConfiguration } from '@retinue/contracts';
import { mintToken } from '@retinue/secrets';
import { OlderThan, type Sql } from '@retinue/store';
import { Not } from 'typeorm';
import { CheckTokenRow } from './check-token.entity.js';

const past = () => OlderThan('0 seconds');

/** Lends a machine a token with which to fetch the agent's skills, for as long as `use` takes. It can change nothing. */
export async function withCheckToken<Result>(
  { manager }: Sql,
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
  await manager.insert(CheckTokenRow, { hash, run, expires_at: () => "now() + interval '30 seconds'" });
  try {
    return await use({ task_id: id, token });
  } finally {
    await manager.delete(CheckTokenRow, { hash });
    await manager.delete(CheckTokenRow, { expires_at: past() });
  }
}

export async function findCheckHolding({ manager }: Sql, hash: Buffer): Promise<RunActor | undefined> {
  return (await manager.findOneBy(CheckTokenRow, { hash, expires_at: Not(past()) }))?.run;
}
