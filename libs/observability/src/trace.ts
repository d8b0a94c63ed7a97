import { AsyncLocalStorage } from 'node:async_hooks';
import type { Logger } from 'pino';

const TRACEPARENT = /^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$/;

/** Ids, names and codes only: spans leave the system, so never a prompt, a secret or an error's message. */
export type SpanAttributes = Record<string, string | number | null | undefined>;

export interface SpanOptions {
  /** A W3C `traceparent`. Without one, the span begins a trace. */
  parent?: string;
  kind?: 'server' | 'producer' | 'consumer';
  /** The start is in milliseconds since 1970, and is now by default. */
  startedAt?: number;
  attributes?: SpanAttributes;
}

/** A span that is never ended is never exported. */
export interface Span {
  readonly traceparent: string;
  /** An `error.type` among the attributes marks it as failed. */
  end(attributes?: SpanAttributes, endedAt?: number): void;
}

export interface Tracer {
  start(name: string, options: SpanOptions): Span;
  /** Exports what is still buffered. */
  stop(): Promise<void>;
}

/** Its first use slows every promise in the process, so it is entered only for a request that is traced. */
const current = new AsyncLocalStorage<{ traceparent?: string }>();
let tracer: Tracer | undefined;

/** Loads the OpenTelemetry SDK, if the standard variables name somewhere to export to. */
export async function startTracing(service: string, log: Logger): Promise<void> {
  const { env } = process;
  if (!env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?.trim() && !env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim()) return;
  tracer = (await import('./otlp-tracer.js')).otlpTracer(service, log);
}

export const stopTracing = async (): Promise<void> => tracer?.stop();

/** There is no span while tracing is off. */
export const startSpan = (name: string, options: SpanOptions): Span | undefined => tracer?.start(name, options);

/** There is no span while tracing is off, or for work that belongs to no trace. */
export const continueTrace = (parent: string | null | undefined, name: string, options: SpanOptions) =>
  parent ? startSpan(name, { ...options, parent }) : undefined;

/** Runs `work` under the caller's W3C trace context, if it sent one. */
export const withTrace = <T>(traceparent: unknown, work: () => T): T =>
  typeof traceparent === 'string' && TRACEPARENT.test(traceparent) ? current.run({ traceparent }, work) : work();

/** Runs `work` in the span, and ends it. What `work` leaves running, such as a dispatch loop, then leaves the trace. */
export function inSpan<T>(span: Span | undefined, work: () => Promise<T>): Promise<T> {
  if (!span) return work();
  const context: { traceparent?: string } = { traceparent: span.traceparent };
  const end = (errorType?: string): void => {
    context.traceparent = undefined;
    span.end({ 'error.type': errorType });
  };
  const result = current.run(context, work);
  result.then(
    () => end(),
    (error: NodeJS.ErrnoException | undefined) => end(error?.code ?? error?.name ?? 'Error'),
  );
  return result;
}

export const currentTraceparent = (): string | undefined => current.getStore()?.traceparent;
