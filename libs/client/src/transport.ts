export interface HttpRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string | Uint8Array<ArrayBuffer>;
  /** The longest the server may stay silent. */
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface HttpResponse {
  status: number;
  body: AsyncIterable<string>;
}

export type Transport = (request: HttpRequest) => Promise<HttpResponse>;

/** The server could not be reached, or the connection broke. */
export class NetworkError extends Error {
  override readonly name = 'NetworkError';
}

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/;

/** Credentials cross the network in the clear only when someone has asked for that. */
export function assertSafeForCredentials(server: URL, allowInsecure = false): void {
  if (server.protocol === 'https:' || LOOPBACK.test(server.hostname) || allowInsecure) return;
  throw new Error(
    `Refusing to send credentials to ${server.origin} over plain HTTP. Use https, or set RETINUE_ALLOW_INSECURE_HTTP=true.`,
  );
}
