import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import {
  authenticateRun,
  placeOfRun,
  RetinueError,
  secretsOfRunToken,
  type QueryInput,
  type RunActor,
} from '@retinue/contracts';
import { hashToken, Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { firstTaskIdOf, originOf } from '../runs/task.entity.js';
import { findCheckHolding } from './checks/check-tokens.js';
import { SEALED_SECRETS } from './offers.js';
import { findTokenHolder } from './run-tokens.queries.js';

const unknownToken = (): RetinueError =>
  new RetinueError('unauthenticated', 'This run token is unknown, or its task has ended.');

@Controller()
export class RunTokensController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
  ) {}

  @Answers(authenticateRun)
  async authenticate({ token }: QueryInput<typeof authenticateRun>) {
    const hash = hashToken(token);
    const actor = (await this.findRunHolding(hash)) ?? (await findCheckHolding(this.store, hash));
    if (!actor) throw unknownToken();
    return actor;
  }

  @Answers(secretsOfRunToken)
  async secrets({ token }: QueryInput<typeof secretsOfRunToken>) {
    const task = await findTokenHolder(this.store, hashToken(token));
    if (!task) throw unknownToken();
    return task.sealed_secrets ? SEALED_SECRETS.open(this.keyring, task.id, task.sealed_secrets) : [];
  }

  private async findRunHolding(hash: Buffer): Promise<RunActor | undefined> {
    const task = await findTokenHolder(this.store, hash);
    if (!task) return undefined;
    const { id: task_id, workspace_id, agent_id, conversation_id, originator_id, read_only, skill_hashes } = task;
    const place = placeOfRun(originOf(task), firstTaskIdOf(task));
    return {
      kind: 'run',
      task_id,
      workspace_id,
      agent_id,
      conversation_id,
      originator_id,
      read_only,
      skill_hashes,
      ...place,
    };
  }
}
