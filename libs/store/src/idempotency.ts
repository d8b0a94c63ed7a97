/**
 * Has every write that comes with an idempotency key act once. The first call leases the key, acts and stores its reply.
 * A repeat waits for that reply. If the first call was interrupted, the repeat acts again under the same id.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { isRefusal, RetinueError, type Actor, type Operation } from '@retinue/contracts';
import type { Logger } from '@retinue/observability';
import type { Keyring } from '@retinue/secrets';
import { IsNull } from 'typeorm';
import { OlderThan } from './columns.js';
import { IdempotencyKeyRow } from './idempotency-key.entity.js';
import { endLease, leaseKey, renewLease } from './idempotency.queries.js';
import { KeyedCall } from './keyed-call.js';
import type { Store } from './store.js';

const LEASE_MS = 5_000;
const RENEW_EVERY_MS = 1_000;
const LOOK_AGAIN_MS = 50;
/** A repeat gives up a little before its caller would. */
const WAIT_MS = 20_000;
const SEALED_FOR = 'idempotency_keys';

export interface Claim {
  id: string;
  /** An earlier call with this id was interrupted, so what it was to make may exist. */
  repeated: boolean;
  /** A later call may come with this id. */
  isKeyed: boolean;
}

const claims = new WeakMap<object, Claim>();

/**
 * The id for what a call creates, given the input that its handler got. Calls that share an idempotency key get the same
 * id, so the resource's primary key keeps them to one even if a replica dies between its commit and its reply.
 */
export const claimId = (input: object): Claim =>
  claims.get(input) ?? { id: randomUUID(), repeated: false, isKeyed: false };

/** The answer to a repeated call whose first reply held a secret, which is never stored. */
export const shownOnce = ({ showsOnce }: Operation, id: string): RetinueError =>
  new RetinueError(
    'already_created',
    `This request already created the ${showsOnce} ${id}, which cannot be shown again.`,
  );

export const replyWithheld = (): RetinueError =>
  new RetinueError('already_created', 'This request was already carried out. Its reply cannot be shown again.');

export class IdempotencyKeys {
  /** @param keyring A service that keeps secrets seals replies with its keyring too, as a caller's key may be easy to guess. */
  constructor(
    private readonly store: Store,
    private readonly log: Logger,
    private readonly keyring?: Keyring,
  ) {}

  async actOnce(
    { operation, input, actor, key }: { operation: Operation; input: object; actor: Actor; key: string },
    act: () => Promise<object>,
  ): Promise<{ reply: object; isStored: boolean }> {
    const call = new KeyedCall(operation, input, actor, key);
    const { keyHash: key_hash, inputHash: input_hash } = call;
    for (const deadline = performance.now() + WAIT_MS; performance.now() < deadline; await delay(LOOK_AGAIN_MS)) {
      const resource_id = randomUUID();
      const id = await leaseKey(this.store, { key_hash, input_hash, resource_id }, LEASE_MS);
      if (id) return { reply: await this.actUnderLease(call, id, id !== resource_id, act), isStored: false };
      const earlier = await this.store.manager.findOneBy(IdempotencyKeyRow, { key_hash });
      if (earlier && !earlier.input_hash.equals(input_hash))
        throw new RetinueError(
          'idempotency_key_reused',
          'This idempotency key was already used for a different request.',
        );
      if (!earlier?.sealed_reply) continue;
      const reply = this.open(call, earlier.sealed_reply);
      if (operation.showsOnce) throw shownOnce(operation, (reply as { id: string }).id);
      return { reply, isStored: true };
    }
    throw new RetinueError('unavailable', 'An earlier request with this idempotency key is still under way.');
  }

  async forgetOld(): Promise<void> {
    await this.store.longTransaction(({ manager }) =>
      manager.delete(IdempotencyKeyRow, { created_at: OlderThan('24 hours') }),
    );
  }

  private async actUnderLease(call: KeyedCall, id: string, repeated: boolean, act: () => Promise<object>) {
    const { store } = this;
    const { keyHash: key_hash } = call;
    claims.set(call.input, { id, repeated, isKeyed: true });
    const renewal = setInterval(() => void this.tolerate(renewLease(store, key_hash, LEASE_MS)), RENEW_EVERY_MS);
    try {
      const reply = await act();
      await this.tolerate(endLease(store, key_hash, this.seal(call, reply)));
      return reply;
    } catch (error) {
      // A refused call has changed nothing, so its key is free for a corrected one.
      await this.tolerate(
        isRefusal(error) && !repeated
          ? store.manager.delete(IdempotencyKeyRow, { key_hash, sealed_reply: IsNull() })
          : endLease(store, key_hash, null),
      );
      throw error;
    } finally {
      clearInterval(renewal);
    }
  }

  /** The caller still gets the call's own outcome, and the lease runs out. */
  private tolerate(write: Promise<unknown>): Promise<unknown> {
    return write.catch((err: unknown) => this.log.warn({ err }, 'idempotency key left as interrupted'));
  }

  private seal(call: KeyedCall, reply: { id?: string }): string {
    const sealed = call.seal(call.operation.showsOnce ? { id: reply.id } : reply);
    return this.keyring?.seal(sealed, SEALED_FOR) ?? sealed;
  }

  /** This fails once the caller's role has changed, or the secret key has been retired. */
  private open(call: KeyedCall, sealed: string): object {
    try {
      return call.open(this.keyring?.open(sealed, SEALED_FOR) ?? sealed);
    } catch {
      throw replyWithheld();
    }
  }
}
