import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  createJoinToken,
  listJoinTokens,
  RetinueError,
  revokeJoinToken,
  TOKEN_PREFIXES,
  type CreateJoinToken,
  type InWorkspace,
  type JoinTokenRef,
  type Member,
} from '@retinue/contracts';
import { mintToken } from '@retinue/secrets';
import { claimId, shownOnce, Store } from '@retinue/store';
import { lifetimeOf } from '../people/lifetimes.js';
import { lockRole } from '../workspaces/role-lock.js';
import { JoinTokenRow } from './join-token.entity.js';

@Controller()
export class JoinTokensController {
  constructor(private readonly store: Store) {}

  @Handles(createJoinToken)
  create(input: CreateJoinToken, actor: Member) {
    const { workspace_id, name } = input;
    const { token, hash } = mintToken(TOKEN_PREFIXES.join);
    return this.store.transaction(async (transaction) => {
      const lifetime = lifetimeOf(0, await lockRole(transaction, actor, 'admin'));
      const { id, repeated } = claimId(input);
      if (repeated && (await transaction.manager.existsBy(JoinTokenRow, { id }))) throw shownOnce(createJoinToken, id);
      await transaction.manager.insert(JoinTokenRow, {
        id,
        workspace_id,
        name,
        hash,
        created_by: actor.user_id,
        ...lifetime,
      });
      transaction.emit('join_token.created', causedBy(actor), { token_id: id, name });
      return { ...(await transaction.manager.findOneByOrFail(JoinTokenRow, { id })), token };
    });
  }

  @Handles(listJoinTokens)
  async list({ workspace_id }: InWorkspace) {
    return {
      items: await this.store.manager.find(JoinTokenRow, { where: { workspace_id }, order: { created_at: 'ASC' } }),
    };
  }

  @Handles(revokeJoinToken)
  revoke({ workspace_id, token_id }: JoinTokenRef, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const row = await transaction.manager.findOne(JoinTokenRow, {
        where: { id: token_id, workspace_id },
        lock: { mode: 'pessimistic_write' },
      });
      if (!row) throw new RetinueError('token_not_found', 'This workspace has no such join token.');
      await transaction.manager.delete(JoinTokenRow, { id: token_id });
      transaction.emit('join_token.revoked', causedBy(actor), { token_id, name: row.name });
      return row;
    });
  }
}
