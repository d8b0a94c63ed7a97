import { RetinueError, type DomainEvent } from '@retinue/contracts';
import { headers, type JsMsg, type StoredMsg, type Subscription } from 'nats';
import type { Bus } from './bus.js';
import { managerOf, PARKED, storedMessages, unlessAbsent } from './stored-messages.js';

const ERROR_HEADER = 'Retinue-Error';
const ERROR_LENGTH = 500;
const REPLAY_MS = 30_000;

export interface ParkedEvent {
  /** The number is the event's place in the stream of parked events. */
  number: number;
  consumer: string;
  parked_at: string;
  /** This is the error from the event's last delivery. */
  error: string;
  /** The body is kept as it was published, and need not be a valid event. */
  body: string;
}

const subjectOf = (consumer: string): string => `parked.${consumer}`;
const replaySubjectOf = (consumer: string): string => `rpc.${consumer}.replayEvent`;

const describe = (error: unknown): string =>
  (error instanceof Error ? error.message : String(error)).slice(0, ERROR_LENGTH).toWellFormed();

const readParked = (message: StoredMsg): ParkedEvent => ({
  number: message.seq,
  consumer: message.subject.slice(subjectOf('').length),
  parked_at: message.time.toISOString(),
  error: decodeURIComponent(message.header.get(ERROR_HEADER)),
  body: message.string(),
});

/** Events that one consumer kept failing on. They stay until they are replayed or discarded. */
export class ParkedEvents {
  constructor(private readonly bus: Bus) {}

  async park(consumer: string, message: JsMsg, error: unknown): Promise<void> {
    const cause = headers();
    cause.set(ERROR_HEADER, encodeURIComponent(describe(error)));
    await this.bus.connection.jetstream().publish(subjectOf(consumer), message.data, {
      headers: cause,
      // A consumer that dies before its acknowledgement parks the event again.
      msgID: `${consumer}.${message.seq}`,
    });
  }

  /** A replay is a request to the one consumer, so the others never see the event again. */
  serveReplays(consumer: string, handle: (event: DomainEvent) => Promise<void>): Subscription {
    return this.bus.subscribe(
      replaySubjectOf(consumer),
      async (request) => {
        try {
          await handle(request.json());
          request.respond('{}');
        } catch (error) {
          request.respond(JSON.stringify({ error: describe(error) }));
        }
      },
      consumer,
    );
  }

  async count(consumer: string): Promise<number> {
    const subject = subjectOf(consumer);
    const { state } = await (await managerOf(this.bus)).streams.info(PARKED, { subjects_filter: subject });
    return state.subjects?.[subject] ?? 0;
  }

  async *list(consumer = '>'): AsyncGenerator<ParkedEvent> {
    for await (const message of storedMessages(this.bus, PARKED, { subject: subjectOf(consumer) }))
      yield readParked(message);
  }

  async find(number: number): Promise<ParkedEvent | undefined> {
    const message = await unlessAbsent((await managerOf(this.bus)).streams.getMessage(PARKED, { seq: number }));
    return message && readParked(message);
  }

  /** Returns the consumer's error if it fails again, and the event then stays parked. */
  async replay(parked: ParkedEvent): Promise<string | undefined> {
    const reply = await this.bus.connection
      .request(replaySubjectOf(parked.consumer), parked.body, { timeout: REPLAY_MS })
      .catch(() => {
        throw new RetinueError(
          'unavailable',
          `The ${parked.consumer} service did not answer. Event ${parked.number} stays parked.`,
        );
      });
    const { error } = reply.json<{ error?: string }>();
    if (error === undefined) await this.discard(parked);
    return error;
  }

  async discard({ number }: ParkedEvent): Promise<void> {
    await (await managerOf(this.bus)).streams.deleteMessage(PARKED, number, false);
  }
}
