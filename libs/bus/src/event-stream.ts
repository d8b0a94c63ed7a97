import { EVENT_HANDLERS, eventSubject, takesEvent, type DomainEvent, type ServiceName } from '@retinue/contracts';
import { nanos, RetentionPolicy, type JetStreamClient, type JsMsg, type ServerInfo, type StreamConfig } from 'nats';
import { Counter } from 'prom-client';
import type { Bus } from './bus.js';
import { consumerNameOf, declareConsumers } from './consumers.js';
import { throughElections } from './elections.js';
import { ParkedEvents } from './parked-events.js';
import type { Reaction } from './reactions.js';
import { copiesOn, EVENTS, PARKED } from './stored-messages.js';

const DELIVERIES_BEFORE_PARKING = 6;
const KEPT_BY_AGE_MS = 7 * 86_400_000;

const parkedEvents = new Counter({
  name: 'retinue_events_parked_total',
  help: 'Events set aside because a handler kept failing.',
  labelNames: ['consumer'],
});

/**
 * An event is kept until every consumer has it. But a cluster of NATS 2.9 loses acknowledged messages at a restart if it
 * removes any, whether by interest or by a purge. 2.14 is the first version seen not to, and older ones keep them by age.
 */
function retentionOn({ cluster, version }: ServerInfo): Partial<StreamConfig> {
  const isUnproven = version.localeCompare('2.14', 'en', { numeric: true }) < 0;
  return cluster && isUnproven
    ? { retention: RetentionPolicy.Limits, max_age: nanos(KEPT_BY_AGE_MS) }
    : { retention: RetentionPolicy.Interest };
}

/** Says whether a failure lay with a dependency and not with the event, which is then retried however often. */
type OutageCheck = (error: unknown) => Promise<boolean>;

/** Events on JetStream. */
export class EventStream {
  private readonly client: JetStreamClient;
  private readonly parked: ParkedEvents;

  constructor(private readonly bus: Bus) {
    this.client = bus.connection.jetstream();
    this.parked = new ParkedEvents(bus);
  }

  /** Sets up the streams, and every service's consumers. Call it under a lock: NATS 2.9 can refuse one of two clients that add the same stream at once. */
  declare(): Promise<void> {
    return throughElections(() => this.declareOnce());
  }

  private async declareOnce(): Promise<void> {
    const manager = await this.bus.connection.jetstreamManager({ timeout: 2_000 });
    const server = this.bus.connection.info!;
    const streams: Partial<StreamConfig>[] = [
      { name: EVENTS, subjects: ['events.>'], ...retentionOn(server) },
      { name: PARKED, subjects: ['parked.>'] },
    ];
    const num_replicas = copiesOn(server);
    const existing = await manager.streams.names().next();
    for (const stream of streams)
      if (!existing.includes(stream.name!)) await manager.streams.add({ ...stream, num_replicas });
    await declareConsumers(manager, EVENT_HANDLERS);
  }

  async publish(event: DomainEvent): Promise<void> {
    await this.client.publish(eventSubject(event), JSON.stringify(event), { msgID: event.id });
  }

  /** Feeds each of a service's handlers from its own consumer. Returns the function that stops them all. */
  async consume(service: ServiceName, reactions: Reaction[], isOutage: OutageCheck): Promise<() => Promise<void>> {
    const stops = await Promise.all(reactions.map((reaction) => this.feed(reaction, isOutage)));
    const replays = this.parked.serveReplays(service, reactions);
    return async () => {
      replays.unsubscribe();
      await Promise.all(stops.map((stop) => stop()));
    };
  }

  private async feed(reaction: Reaction, isOutage: OutageCheck): Promise<() => Promise<void>> {
    const inFlight = new Map<number, Promise<void>>();
    const durable = await throughElections(() => this.client.consumers.get(EVENTS, consumerNameOf(reaction.handler)));
    const messages = await durable.consume({
      max_messages: 500,
      // Two missed heartbeats renew a pull that a restarted server has forgotten.
      expires: 10_000,
      idle_heartbeat: 1_000,
      // Otherwise the client first asks after the consumer, and stops counting heartbeats if it reconnects meanwhile.
      bind: true,
      callback: (message) => {
        // Long work, such as deleting a large workspace, is redelivered meanwhile, and its copies would use up the pool.
        if (inFlight.has(message.seq)) return;
        const work = this.deliver(reaction, message, isOutage)
          .catch((err: unknown) => this.bus.log.warn({ err }, 'event left for redelivery'))
          .finally(() => inFlight.delete(message.seq));
        inFlight.set(message.seq, work);
      },
    });
    return async () => {
      messages.stop();
      await Promise.all(inFlight.values());
    };
  }

  private async deliver({ handler, handle }: Reaction, message: JsMsg, isOutage: OutageCheck): Promise<void> {
    try {
      const event = message.json<DomainEvent>();
      if (takesEvent(handler, event.type)) await handle(event);
      message.ack();
    } catch (err) {
      const deliveries = message.info.deliveryCount;
      const facts = { err, subject: message.subject, handler: handler.name };
      if (deliveries < DELIVERIES_BEFORE_PARKING || (await isOutage(err))) {
        this.bus.log.warn({ ...facts, deliveries }, 'event failed');
        return message.nak(Math.min(50 * 2 ** deliveries, 5_000));
      }
      await this.parked.park(handler, message, err);
      parkedEvents.inc({ consumer: handler.service });
      this.bus.log.error({ ...facts, stream: PARKED }, 'event parked');
      message.ack();
    }
  }
}
