import type { Bus } from '@retinue/bus';
import { BROKER_QUIET_MS, exchangeSubject, type BrokerPart, type BrokerRequest } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import type { Subscription } from 'nats';

/** A gateway that asks for nothing for this long has died, or its tool has stopped reading. */
const ABANDONED_MS = 60_000;

/** An exchange holds one request's reply, which a gateway reads part by part from the replica that took the request. */
export class Exchange {
  private readonly stop = new AbortController();
  private readonly parts: AsyncGenerator<BrokerPart>;
  private readonly subscription: Subscription;
  private readonly abandonment = setTimeout(() => this.close(), ABANDONED_MS).unref();
  private awaited?: Promise<BrokerPart>;
  /** Anything else is a stream, which does not end by itself. */
  readonly isCall: boolean;

  constructor(
    bus: Bus,
    { exchange_id, is_stream }: BrokerRequest,
    produce: (signal: AbortSignal) => AsyncGenerator<BrokerPart>,
    private readonly onClose: () => void,
  ) {
    this.isCall = !is_stream;
    this.parts = produce(this.stop.signal);
    this.subscription = bus.subscribe(exchangeSubject(exchange_id), async (message) =>
      message.reply ? message.respond(JSON.stringify(await this.read())) : this.close(),
    );
  }

  async read(): Promise<BrokerPart> {
    this.abandonment.refresh();
    const next = (this.awaited ??= this.parts.next().then(({ done, value }) => (done ? { end: 'broken' } : value)));
    if (!(await settlesWithin(next, BROKER_QUIET_MS))) return {};
    this.awaited = undefined;
    const part = await next;
    if (part.end) this.close(part.end === 'whole');
    return part;
  }

  close(isWhole = false): void {
    clearTimeout(this.abandonment);
    this.subscription.unsubscribe();
    if (!isWhole) this.stop.abort();
    this.onClose();
  }
}
