import {
  EVENT_HANDLERS,
  RetinueError,
  takesEvent,
  type DomainEvent,
  type EventHandler,
  type ServiceName,
} from '@retinue/contracts';
import { headers, type JsMsg, type StoredMsg, type Subscription } from 'nats';
import type { Bus } from './bus.js';
import { consumerNameOf } from './consumers.js';
import type { Reaction } from './reactions.js';
import { managerOf, PARKED, storedMessages, unlessAbsent } from './stored-messages.js';

const ERROR_HEADER = 'Retinue-Error';
const HANDLER_HEADER = 'Retinue-Handler';
const ERROR_LENGTH = 500;
const REPLAY_MS = 30_000;

export interface ParkedEvent {
  /** The number is the event's place in the stream of parked events. */
  number: number;
  /** The service whose handler failed. */
  consumer: string;
  /** The handler that failed. It is empty if the event was parked before handlers had names. */
  handler: string;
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
  handler: message.header.get(HANDLER_HEADER),
  parked_at: message.time.toISOString(),
  error: decodeURIComponent(message.header.get(ERROR_HEADER)),
  body: message.string(),
});

function typeIn(body: string): string {
  try {
    return (JSON.parse(body) as DomainEvent).type;
  } catch {
    return '';
  }
}

/** If the handler that failed is unknown, its work may have moved anywhere, so all that take the event get it. */
function handlersToReplay({ consumer, handler, body }: ParkedEvent): EventHandler[] {
  const failed = EVENT_HANDLERS.find(({ service, name }) => service === consumer && name === handler);
  return failed ? [failed] : EVENT_HANDLERS.filter((candidate) => takesEvent(candidate, typeIn(body)));
}

/** Events that one handler kept failing on. They stay until they are replayed or discarded. */
export class ParkedEvents {
  constructor(private readonly bus: Bus) {}

  async park(handler: EventHandler, message: JsMsg, error: unknown): Promise<void> {
    const cause = headers();
    cause.set(HANDLER_HEADER, handler.name);
    cause.set(ERROR_HEADER, encodeURIComponent(describe(error)));
    await this.bus.connection.jetstream().publish(subjectOf(handler.service), message.data, {
      headers: cause,
      // A replica that dies before its acknowledgement parks the event again.
      msgID: `${consumerNameOf(handler)}.${message.seq}`,
    });
  }

  /** A replay is a request to one handler, so the others never see the event again. */
  serveReplays(service: ServiceName, reactions: Reaction[]): Subscription {
    return this.bus.subscribe(
      replaySubjectOf(service),
      async (request) => {
        try {
          const name = request.headers?.get(HANDLER_HEADER);
          const reaction = reactions.find(({ handler }) => handler.name === name);
          if (!reaction)
            throw new Error(`It has no handler named ${name}. Use the command of the release that it runs.`);
          await reaction.handle(request.json());
          request.respond('{}');
        } catch (error) {
          request.respond(JSON.stringify({ error: describe(error) }));
        }
      },
      service,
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

  /** Returns the handler's error if it fails again, and the event then stays parked. */
  async replay(parked: ParkedEvent): Promise<string | undefined> {
    for (const { service, name } of handlersToReplay(parked)) {
      const addressee = headers();
      addressee.set(HANDLER_HEADER, name);
      const reply = await this.bus.connection
        .request(replaySubjectOf(service), parked.body, { headers: addressee, timeout: REPLAY_MS })
        .catch(() => {
          throw new RetinueError(
            'unavailable',
            `The ${service} service did not answer. Event ${parked.number} stays parked.`,
          );
        });
      const { error } = reply.json<{ error?: string }>();
      if (error !== undefined) return error;
    }
    await this.discard(parked);
    return undefined;
  }

  async discard({ number }: ParkedEvent): Promise<void> {
    await (await managerOf(this.bus)).streams.deleteMessage(PARKED, number, false);
  }
}
