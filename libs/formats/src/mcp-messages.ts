/** The broker and the gateway both read and write MCP's JSON-RPC messages, and the event streams that carry them. */
import { isRecord, RetinueError } from '@retinue/contracts';
import type { EventSourceMessage } from 'eventsource-parser';

/** JSON-RPC leaves this code to the server's own errors. */
const SERVER_ERROR = -32_000;

export const isEventStream = (headers: Record<string, string>): boolean =>
  /^text\/event-stream/i.test(headers['content-type'] ?? '');

export const framedEvent = ({ id, event, data }: EventSourceMessage): string =>
  `${id === undefined ? '' : `id: ${id}\n`}${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;

/** A body holds one message, or a batch of them. */
export function messagesIn(body: string): unknown[] {
  try {
    return [JSON.parse(body) as unknown].flat();
  } catch {
    throw RetinueError.invalid('body', 'must be a JSON-RPC message');
  }
}

/** Since MCP 2026-07-28 a tool hears notifications by this request, and no longer by a GET. Most bodies need no parsing. */
export const isSubscription = (body: string): boolean =>
  body.includes('listen') &&
  body.includes('subscriptions') &&
  messagesIn(body).some((message) => isRecord(message) && message.method === 'subscriptions/listen');

export const errorMessage = (id: unknown, message: string): string =>
  JSON.stringify({ jsonrpc: '2.0', id, error: { code: SERVER_ERROR, message } });

/** Returns the events that answer each request in a body with an error. Notifications and responses get no answer. */
export const failureEvents = (body: string, message: string): string =>
  messagesIn(body)
    .filter(isRecord)
    .filter((request) => 'id' in request && 'method' in request)
    .map(({ id }) => framedEvent({ data: errorMessage(id, message) }))
    .join('');
