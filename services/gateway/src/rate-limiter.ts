import { hash } from 'node:crypto';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import {
  ACCOUNT_SHARE_OF_ADDRESS,
  BYTES_PER_READ,
  rateKindOf,
  RATES,
  RetinueError,
  TOKEN_PREFIXES,
  TOKENS_WORTH_PER_PERSON,
  type Actor,
  type Operation,
  type RateKind,
} from '@retinue/contracts';
import { Counter } from 'prom-client';
import { Allowance } from './allowance.js';
import { GatewaySettings } from './settings.js';

const FORGET_EVERY_MS = 10_000;

/** Keys are hashed, so that no token stays in memory and no made-up one fills it. */
const digestOf = (text: string): string => hash('sha256', text, 'base64');

const NOUNS: Record<RateKind, string> = { read: 'reads', write: 'writes', search: 'searches', heavy: 'heavy calls' };

const refusals = new Counter({
  name: 'retinue_rate_limited_total',
  help: 'Calls that the gateway refused for their rate.',
  labelNames: ['kind'],
});

export interface Arrival {
  operation: Operation;
  /** Whichever of its fields are known before its body is read. */
  input: { search?: unknown };
  token: string | undefined;
  address: string;
}

/** What an admitted call still has to be counted for. */
export interface Admission {
  /** Counts it against the person whose token it is, or the account that it signs in to, and fails if that is past its rate. */
  identified(actor: Actor, input: { email?: unknown }): void;
  answered(replyBytes: number): void;
}

interface Caller {
  allowance: Allowance;
  /** This is known once one of the token's calls has been identified. */
  userId?: string;
}

/** Holds each token, run and person to its rate. All is in this gateway's memory, so a refusal asks no other service. */
@Injectable()
export class RateLimiter implements OnModuleDestroy {
  private readonly callers = new Map<string, Caller>();
  private readonly forgetting = setInterval(() => this.forgetQuietCallers(), FORGET_EVERY_MS).unref();

  constructor(private readonly settings: GatewaySettings) {}

  onModuleDestroy(): void {
    clearInterval(this.forgetting);
  }

  /** Fails with `rate_limited`. A refused call is not counted. */
  admit({ operation, input, token, address }: Arrival): Admission {
    const kind = rateKindOf(operation, input);
    return operation.who === 'anyone' || !token
      ? this.admitAnonymous(`address ${address} ${operation.name}`, kind)
      : this.admitToken(token, kind);
  }

  private admitAnonymous(source: string, kind: RateKind): Admission {
    const { allowance } = this.callerNamed(source, kind, 'person');
    assertHasRoom(allowance, kind, 'This address has');
    allowance.spend(1, performance.now());
    return {
      identified: (_actor, { email }) => {
        if (typeof email !== 'string') return;
        const name = `${source} ${digestOf(email.trim().toLowerCase())}`;
        const ofAccount = this.callerNamed(name, kind, 'person', ACCOUNT_SHARE_OF_ADDRESS).allowance;
        // The address was charged before the body named the account, and gets back a call that is refused.
        allowance.spend(-1, performance.now());
        assertHasRoom(ofAccount, kind, 'Sign-ins to this account have');
        for (const charged of [allowance, ofAccount]) charged.spend(1, performance.now());
      },
      answered: (replyBytes) => allowance.spend(extraCalls(kind, replyBytes), performance.now()),
    };
  }

  /** Made-up tokens are not held to their address's rate, because that would let one run shut out every new token from its machine. */
  private admitToken(token: string, kind: RateKind): Admission {
    const digest = digestOf(token);
    const allowanceOfPerson = (userId: string) =>
      this.callerNamed(`person ${userId}`, kind, 'person', TOKENS_WORTH_PER_PERSON).allowance;
    const ofPerson = 'Your tokens together have';

    const holder = token.startsWith(TOKEN_PREFIXES.run) ? 'run' : 'person';
    const caller = this.callerNamed(`token ${digest}`, kind, holder);
    assertHasRoom(caller.allowance, kind, holder === 'run' ? 'This run has' : 'This token has');
    if (caller.userId) assertHasRoom(allowanceOfPerson(caller.userId), kind, ofPerson);
    caller.allowance.spend(1, performance.now());
    return {
      identified: (actor) => {
        if (!('user_id' in actor)) return;
        caller.userId = actor.user_id;
        const allowance = allowanceOfPerson(actor.user_id);
        assertHasRoom(allowance, kind, ofPerson);
        allowance.spend(1, performance.now());
      },
      answered(replyBytes) {
        const calls = extraCalls(kind, replyBytes);
        if (calls === 0) return;
        caller.allowance.spend(calls, performance.now());
        if (caller.userId) allowanceOfPerson(caller.userId).spend(calls, performance.now());
      },
    };
  }

  private callerNamed(name: string, kind: RateKind, holder: 'person' | 'run', worth = 1): Caller {
    const key = `${kind} ${name}`;
    const known = this.callers.get(key);
    if (known) return known;
    const caller = { allowance: new Allowance(RATES[kind][holder], worth * this.settings.rate_factor) };
    this.callers.set(key, caller);
    return caller;
  }

  private forgetQuietCallers(): void {
    const now = performance.now();
    for (const [key, { allowance }] of this.callers) if (allowance.isFull(now)) this.callers.delete(key);
  }
}

const extraCalls = (kind: RateKind, replyBytes: number): number =>
  kind === 'read' ? Math.floor(replyBytes / BYTES_PER_READ) : 0;

function assertHasRoom(allowance: Allowance, kind: RateKind, who: string): void {
  const waitMs = allowance.waitMs(performance.now());
  if (waitMs === 0) return;
  refusals.inc({ kind });
  const seconds = Math.ceil(waitMs / 1_000);
  throw new RetinueError(
    'rate_limited',
    `${who} made too many ${NOUNS[kind]}. Try again in ${seconds} s.`,
    undefined,
    seconds,
  );
}
