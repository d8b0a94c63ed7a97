import { createHash } from 'node:crypto';
import type { Actor, Operation } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';

const sortKeys = (_: string, value: unknown): unknown =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
    : value;

const digest = (value: unknown): Buffer => createHash('sha256').update(JSON.stringify(value, sortKeys)).digest();

/** A fast hash of a password could be used to guess it. */
const withoutPasswords = (input: object): object =>
  Object.fromEntries(Object.entries(input).filter(([name]) => !name.endsWith('password')));

/** A call that came with an idempotency key. Only hashes of its key and input are stored. */
export class KeyedCall {
  readonly keyHash: Buffer;
  readonly inputHash: Buffer;
  private readonly ownKeyring: Keyring;
  /** A reply opens only for the role that it was written for. */
  private readonly reader: string;

  constructor(
    readonly operation: Operation,
    readonly input: object,
    readonly actor: Actor,
    key: string,
  ) {
    this.inputHash = digest({ ...withoutPasswords(input), idempotency_key: key });
    const parts = [operation.name, this.caller, 'workspace_id' in actor ? actor.workspace_id : null, key];
    this.keyHash = digest(parts);
    this.ownKeyring = new Keyring(`reply:${digest(['reply', ...parts]).toString('base64url')}`);
    this.reader = actor.kind === 'member' ? actor.role : actor.kind;
  }

  /** The reply is sealed under the idempotency key, so what it quotes cannot be read without that. */
  seal(reply: object): string {
    return this.ownKeyring.seal(reply, this.reader);
  }

  open(sealed: string): object {
    return this.ownKeyring.open(sealed, this.reader);
  }

  /** A run's next attempt is the same caller. Someone without a token is known only by the credential in their input. */
  private get caller(): string {
    if (this.actor.kind === 'anonymous') return this.inputHash.toString('hex');
    return this.actor.kind === 'run' ? this.actor.conversation_id : this.actor.user_id;
  }
}
