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
  type JoinToken,
  type JoinTokenRef,
  type Member,
} from '@retinue/contracts';
import { mintToken } from '@retinue/secrets';
import { claimId, shownOnce, Store } from '@retinue/store';
import { lockRole } from '../workspaces/role-lock.js';

@Controller()
export class JoinTokensController {
  constructor(private readonly store: Store) {}

  @Handles(createJoinToken)
  create(input: CreateJoinToken, actor: Member) {
    const { workspace_id, name } = input;
    const { token, hash } = mintToken(TOKEN_PREFIXES.join);
    return this.store.transaction(async (transaction) => {
      await lockRole(transaction, actor, 'admin');
      const { id, repeated } = await claimId(transaction, createJoinToken, input, actor);
      if (repeated) throw shownOnce('join token', id);
      const [row] = await transaction.query<JoinToken>(
        'INSERT INTO join_tokens (id, workspace_id, name, hash, created_by) VALUES ($1, $2, $3, $4, $5) RETURNING *',
        [id, workspace_id, name, hash, actor.user_id],
      );
      transaction.emit('join_token.created', causedBy(actor), { token_id: row!.id, name });
      return { ...row!, token };
    });
  }

  @Handles(listJoinTokens)
  async list({ workspace_id }: InWorkspace) {
    return {
      items: await this.store.query<JoinToken>(
        'SELECT * FROM join_tokens WHERE workspace_id = $1 ORDER BY created_at',
        [workspace_id],
      ),
    };
  }

  @Handles(revokeJoinToken)
  revoke({ workspace_id, token_id }: JoinTokenRef, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const [row] = await transaction.query<JoinToken>(
        'DELETE FROM join_tokens WHERE id = $1 AND workspace_id = $2 RETURNING *',
        [token_id, workspace_id],
      );
      if (!row) throw new RetinueError('token_not_found', 'This workspace has no such join token.');
      transaction.emit('join_token.revoked', causedBy(actor), { token_id, name: row.name });
      return row;
    });
  }
}
