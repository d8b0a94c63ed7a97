import type { JetStreamManager, NatsError, ServerInfo, StoredMsg } from 'nats';
import type { Bus } from './bus.js';

export const EVENTS = 'RETINUE_EVENTS';
export const PARKED = 'RETINUE_PARKED';

/** JetStream's codes for a consumer, a message and a stream that is not there. */
const ABSENT = new Set([10_014, 10_037, 10_059]);

/** With one copy of a stream, a cluster would take no message for it while that copy's node is down. */
export const copiesOn = ({ cluster }: ServerInfo): number => (cluster ? 3 : 1);

export const managerOf = (bus: Bus): Promise<JetStreamManager> => bus.connection.jetstreamManager({ checkAPI: false });

export const unlessAbsent = <T>(request: Promise<T>): Promise<T | undefined> =>
  request.catch((error: NatsError) => (ABSENT.has(error.api_error?.err_code ?? 0) ? undefined : Promise.reject(error)));

/** Zero for a stream that has never held a message. */
export async function lastSequenceOf(bus: Bus, stream: string): Promise<number> {
  return (await unlessAbsent((await managerOf(bus)).streams.info(stream)))?.state.last_seq ?? 0;
}

/** What a stream holds now, oldest first. Unlike a consumer, reading this way changes nothing about what it keeps. */
export async function* storedMessages(
  bus: Bus,
  stream: string,
  { after = 0, subject = '>' } = {},
): AsyncGenerator<StoredMsg> {
  const { streams } = await managerOf(bus);
  const last = await lastSequenceOf(bus, stream);
  for (let seq = after + 1; seq <= last;) {
    const next = { seq, next_by_subj: subject };
    const message = await unlessAbsent(streams.getMessage(stream, next));
    if (!message) return;
    yield message;
    seq = message.seq + 1;
  }
}
