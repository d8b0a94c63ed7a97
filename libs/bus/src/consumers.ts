/** Keeps JetStream's durable consumers in step with the handlers that the contracts declare. */
import { eventSubject, SERVICES, VERSION, type EventHandler } from '@retinue/contracts';
import { AckPolicy, DeliverPolicy, nanos, type ConsumerInfo, type JetStreamManager } from 'nats';
import { EVENTS, unlessAbsent } from './stored-messages.js';

const ACK_WAIT_MS = 10_000;
const AUDITED_EVENTS = 'events.*.*.*';
/** A consumer's description is this, followed by the release that last declared it. */
const DECLARED_BY = 'Declared by Retinue ';

export const consumerNameOf = ({ service, name }: EventHandler): string => `${service}_${name}`;

/**
 * Returns the narrowest subject that covers all of a handler's events, since NATS 2.9 gives a consumer only one.
 * A handler whose events have little in common is therefore sent others too, which it acknowledges unread.
 */
export function filterOf({ events }: EventHandler): string {
  if (events === 'audited') return AUDITED_EVENTS;
  const subjects = events.map((type) => eventSubject({ type }).split('.').slice(2));
  const [first = []] = subjects;
  const common = first.map((token, index) => (subjects.every((subject) => subject[index] === token) ? token : '*'));
  const areAlikeInLength = subjects.every(({ length }) => length === first.length);
  return ['events', '*', ...(areAlikeInLength ? common : [common[0], '>'])].join('.');
}

/** An operator's own consumers are left alone, and so are those of a later release while it is being rolled out. */
function isOursToChange({ name, config: { description } }: ConsumerInfo): boolean {
  // Earlier releases had one consumer for each service, with no description.
  if (!description?.startsWith(DECLARED_BY)) return (SERVICES as readonly string[]).includes(name);
  return description.slice(DECLARED_BY.length).localeCompare(VERSION, 'en', { numeric: true }) <= 0;
}

const backlogOf = ({ num_pending, num_ack_pending }: ConsumerInfo): number => num_pending + num_ack_pending;

/**
 * A new consumer starts at the oldest event that any other has yet to handle, and so takes over from one that it
 * replaces. Starting at the stream's beginning would repeat a week of events where they are kept by age.
 */
async function firstUnhandled(manager: JetStreamManager, consumers: ConsumerInfo[], last: number): Promise<number> {
  let first = consumers.length > 0 ? last + 1 : 1;
  for (const { ack_floor, config } of consumers.filter(backlogOf)) {
    const next = { seq: ack_floor.stream_seq + 1, next_by_subj: config.filter_subject ?? '>' };
    first = Math.min(first, (await unlessAbsent(manager.streams.getMessage(EVENTS, next)))?.seq ?? first);
  }
  return first;
}

async function listConsumers(manager: JetStreamManager): Promise<ConsumerInfo[]> {
  const consumers = [];
  // NATS lists a consumer as null while another service is deleting it.
  for await (const consumer of manager.consumers.list(EVENTS)) if (consumer) consumers.push(consumer);
  return consumers;
}

export async function declareConsumers(manager: JetStreamManager, handlers: EventHandler[]): Promise<void> {
  const { state } = await manager.streams.info(EVENTS);
  const existing = await listConsumers(manager);
  let start: number | undefined;

  for (const handler of handlers) {
    const name = consumerNameOf(handler);
    const wanted = { filter_subject: filterOf(handler), description: `${DECLARED_BY}${VERSION}` };
    const found = existing.find((consumer) => consumer.name === name);
    if (!found) {
      start ??= await firstUnhandled(manager, existing, state.last_seq);
      await manager.consumers.add(EVENTS, {
        ...wanted,
        durable_name: name,
        ack_policy: AckPolicy.Explicit,
        ack_wait: nanos(ACK_WAIT_MS),
        deliver_policy: DeliverPolicy.StartSequence,
        opt_start_seq: start,
      });
    } else if (isOursToChange(found)) {
      const { filter_subject, description } = found.config;
      if (filter_subject !== wanted.filter_subject || description !== wanted.description)
        await manager.consumers.update(EVENTS, name, wanted);
    }
  }
}

/** Call it only after `declareConsumers`, because an event that no consumer wants is dropped at once. */
export async function removeUndeclaredConsumers(manager: JetStreamManager, handlers: EventHandler[]): Promise<void> {
  const declared = new Set(handlers.map(consumerNameOf));
  for (const consumer of await listConsumers(manager)) {
    if (!declared.has(consumer.name) && isOursToChange(consumer))
      await unlessAbsent(manager.consumers.delete(EVENTS, consumer.name));
  }
}

export async function pendingEventCount(manager: JetStreamManager, handlers: EventHandler[]): Promise<number> {
  const consumers = await Promise.all(
    handlers.map((handler) => manager.consumers.info(EVENTS, consumerNameOf(handler))),
  );
  return consumers.reduce((sum, consumer) => sum + backlogOf(consumer), 0);
}
