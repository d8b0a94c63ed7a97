import type { Transport } from './transport.js';

/** On `fetch`, for browsers. */
export const fetchTransport: Transport = async ({ url, method, headers, body, timeoutMs, signal }) => {
  const silence = new AbortController();
  async function inTime<T>(answer: Promise<T>): Promise<T> {
    const timer = setTimeout(() => silence.abort(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
    return answer.finally(() => clearTimeout(timer));
  }
  const response = await inTime(
    fetch(url, { method, headers, body, signal: AbortSignal.any([silence.signal, ...(signal ? [signal] : [])]) }),
  );

  async function* read(): AsyncGenerator<string> {
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    if (!reader) return;
    try {
      for (let chunk = await inTime(reader.read()); !chunk.done; chunk = await inTime(reader.read())) yield chunk.value;
    } finally {
      // Frees the connection of a reader who left early. One that broke has thrown already.
      reader.cancel().catch(() => undefined);
    }
  }
  return { status: response.status, body: read() };
};
