/**
 * NATS does not say when a request's replica dies, or when a node takes the request or its reply down with it. So the
 * sender of a slow request asks whether any replica still has it. A prompt request pays for none of this but a timer.
 */
import type { InternalCall, Operation, ServiceName } from '@retinue/contracts';
import { ErrorCode, NatsError, type Msg, type NatsConnection } from 'nats';

const CHECK_INTERVAL_MS = 1_000;
/** A replica that is only stalled is silent too. A read may then be made twice, but a write must not be given up lightly. */
const SILENCES_BEFORE_LOST = 5;
/** No more, since the cause may be a service that has too much to do. */
const SILENCES_BEFORE_REPEATS = [1, 3];

/** Only the replica that is working on the request named in the message answers here. */
export const inProgressSubject = (service: ServiceName): string => `query.${service}.roll-call`;

const isRepeatable = (target: Operation | InternalCall): boolean =>
  'method' in target ? target.method === 'GET' : target.isRepeatable;

/** Sends a lost request again if that is harmless, and otherwise fails it. The first sending's deadline holds for all. */
export function sendWatched(
  connection: NatsConnection,
  target: Operation | InternalCall,
  id: string,
  send: () => Promise<Msg>,
): Promise<Msg> {
  let watch: NodeJS.Timeout;
  return new Promise<Msg>((resolve, reject) => {
    send().then(resolve, reject);
    let [isHeld, silences] = [true, 0];
    watch = setInterval(() => {
      silences = isHeld ? 0 : silences + 1;
      if (silences >= SILENCES_BEFORE_LOST && !isRepeatable(target))
        return reject(NatsError.errorForCode(ErrorCode.Timeout));
      if (SILENCES_BEFORE_REPEATS.includes(silences) && isRepeatable(target)) send().then(resolve, reject);
      isHeld = false;
      connection
        .request(inProgressSubject(target.service), id, { timeout: SILENCES_BEFORE_LOST * CHECK_INTERVAL_MS })
        .then(
          () => (isHeld = true),
          () => undefined,
        );
    }, CHECK_INTERVAL_MS);
  }).finally(() => clearInterval(watch));
}
