import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  createToken,
  listTokens,
  RetinueError,
  revokeToken,
  type CreateToken,
  type Empty,
  type Person,
  type TokenRef,
} from '@retinue/contracts';
import { claimId, shownOnce, Store } from '@retinue/store';
import { holdToken } from '../people/credential-lock.js';
import { isBeyond, lifetimeOf } from '../people/lifetimes.js';
import { TokenRow } from '../people/token.entity.js';
import { addToken, DEFAULT_TOKEN_DAYS, revokeTokens } from './tokens.js';

const LIFETIMES_IN_DAYS = [30, 90, 365, 0];

@Controller()
export class TokensController {
  constructor(private readonly store: Store) {}

  @Handles(createToken)
  async create(input: CreateToken, actor: Person) {
    const days = input.expires_in_days ?? DEFAULT_TOKEN_DAYS;
    if (!LIFETIMES_IN_DAYS.includes(days))
      throw RetinueError.invalid('expires_in_days', 'must be 30, 90, 365, or 0 for never');
    const { id } = claimId(input);
    const token = await this.store.transaction(async (transaction) => {
      const minter = await holdToken(transaction, actor);
      if (input.expires_in_days !== undefined && isBeyond(minter, days)) {
        throw new RetinueError(
          'forbidden',
          `A token cannot make one that outlives it, and yours ends on ${minter.expires_at!.slice(0, 10)}. ` +
            'Create this one in the console, under Settings, Tokens.',
        );
      }
      return addToken(transaction, { id, user_id: actor.user_id, name: input.name, ...lifetimeOf(days, minter) });
    });
    if (!token) throw shownOnce(createToken, id);
    return token;
  }

  @Handles(listTokens)
  async list(_: Empty, { user_id }: Person) {
    return { items: await this.store.manager.find(TokenRow, { where: { user_id }, order: { created_at: 'ASC' } }) };
  }

  @Handles(revokeToken)
  revoke({ token_id }: TokenRef, { user_id }: Person) {
    return this.store.transaction(async (transaction) => {
      const [token] = await revokeTokens(transaction, user_id, token_id);
      if (!token) throw new RetinueError('token_not_found', 'You have no such token.');
      return token;
    });
  }
}
