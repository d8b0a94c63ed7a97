import { text as readText } from 'node:stream/consumers';
import type { BrokerPart } from '@retinue/contracts';
import { framedEvent, isEventStream } from '@retinue/formats/mcp-messages';
import { MASK } from '@retinue/secrets';
import { createParser } from 'eventsource-parser';
import { connectionFailed, MAX_REPLY_BYTES, upTo, type Incoming } from '../outbound/outbound.js';

/** Even with every character escaped, a part fits in a NATS message. */
const PART_LENGTH = 256 * 1024;
const PASSED_HEADERS = /^(?:content-type|retry-after|mcp-session-id|mcp-protocol-version)$/;

export interface Passing {
  secrets: Set<string>;
  /** Resolves once the tool may be told more. */
  whenAllowed: () => Promise<void>;
  /** Returns what the tool is told in place of the URL at which a legacy SSE server takes messages. */
  endpointFor: (url: string) => string;
}

/** Servers quote a credential in their errors. The longest goes first, as it may hold the others. */
const without = (secrets: Set<string>, text: string): string =>
  [...secrets].toSorted((a, b) => b.length - a.length).reduce((rest, secret) => rest.replaceAll(secret, MASK), text);

/** `first` goes with the first part and `last` with the last. No part ends inside a character. */
function* partsOf(text: string, first: BrokerPart = {}, last: BrokerPart = {}): Generator<BrokerPart> {
  let start = 0;
  do {
    const cut = start + PART_LENGTH;
    const end = (text.codePointAt(cut - 1) ?? 0) > 0xffff ? cut + 1 : cut;
    yield { ...(start === 0 && first), text: text.slice(start, end), ...(end >= text.length && last) };
    start = end;
  } while (start < text.length);
}

/** Passes on whole events only, so that the gateway can put a keep-alive between any two. */
async function* eventsOf({ body }: Incoming, { secrets, whenAllowed, endpointFor }: Passing) {
  let ready = '';
  let is_resumable = false;
  const parser = createParser({
    maxBufferSize: MAX_REPLY_BYTES,
    onEvent(event) {
      const data = event.event === 'endpoint' ? endpointFor(event.data) : without(secrets, event.data);
      ready += framedEvent({ ...event, data });
      is_resumable ||= event.id !== undefined;
    },
    onRetry: (retry) => void (ready += `retry: ${retry}\n\n`),
    onError({ type }) {
      if (type === 'max-buffer-size-exceeded') throw connectionFailed('One of its events is too large.');
    },
  });
  const decoder = new TextDecoder();
  for await (const chunk of body as AsyncIterable<Buffer>) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    if (!ready) continue;
    await whenAllowed();
    yield* partsOf(ready, { is_resumable });
    ready = '';
  }
}

/** Yields a server's reply as the tool gets it. Nothing more is read from the server until a part has been taken. */
export async function* replyParts(incoming: Incoming, passing: Passing): AsyncGenerator<BrokerPart> {
  const passed = Object.entries(incoming.headers).filter(([name]) => PASSED_HEADERS.test(name));
  const headers = Object.fromEntries(passed.map(([name, value]) => [name, String(value)]));
  const head = { status: incoming.statusCode, headers };
  if (isEventStream(headers)) {
    yield { head };
    yield* eventsOf(incoming, passing);
    yield { end: 'whole' };
  } else {
    const text = await readText(upTo(MAX_REPLY_BYTES, incoming));
    yield* partsOf(without(passing.secrets, text), { head }, { end: 'whole' });
  }
}
