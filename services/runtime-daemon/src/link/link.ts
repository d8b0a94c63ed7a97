import { assertSafeForCredentials } from '@retinue/client';
import { downlinkSubject, LINK_PATH, uplinkSubject, type Downlink, type Uplink } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import type { Enrolment } from '@retinue/home';
import type { Logger } from '@retinue/observability';
import { proxyAgentFor } from '@retinue/proxy';
import { connect, credsAuthenticator, Events, type Msg, type NatsConnection, type NatsError } from 'nats.ws';
import { WebSocket } from 'ws';
import type { DaemonSettings } from '../settings.js';

export type LinkListeners = { [Kind in keyof Downlink]: (message: Downlink[Kind]) => unknown } & {
  connected: () => void;
  refused: (reason: string) => void;
};

const DOWNLINK_KINDS: string[] = [
  'run',
  'cancel',
  'question',
  'ping',
  'ack',
  'sync',
  'sweep',
] satisfies (keyof Downlink)[];

/** The daemon's connection: NATS over a WebSocket to the API's port. It keeps dialling for as long as it takes. */
export class Link {
  isConnected = false;
  private connection?: NatsConnection;
  private readonly url: string;
  private lastProblem?: string;

  constructor(
    settings: Pick<DaemonSettings, 'server_url' | 'allow_insecure_http'>,
    private readonly enrolment: Omit<Enrolment, 'daemon_id'>,
    private readonly log: Logger,
    private readonly listeners: LinkListeners,
  ) {
    const server = new URL(settings.server_url);
    assertSafeForCredentials(server, settings.allow_insecure_http);
    this.url = server.href.replace(/^http/, 'ws').replace(/\/$/, '') + LINK_PATH;
  }

  get connectionId(): string {
    return `${this.connection?.info?.server_id}:${this.connection?.info?.client_id}`;
  }

  open(): void {
    this.run().catch((error: NatsError) =>
      this.listeners.refused(
        error.isAuthError?.()
          ? 'The server refuses this machine\'s credential: it was revoked or replaced. "retinue daemon start" enrols it again.'
          : `The link to the server failed: ${error.message}`,
      ),
    );
  }

  redial(): void {
    if (this.isConnected)
      void this.connection!.reconnect().catch((err: unknown) => this.log.warn({ err }, 'redial failed'));
  }

  /** Dropped while disconnected. Whatever matters is sent again until it is answered. */
  send<Kind extends keyof Uplink>(kind: Kind, message: Uplink[Kind] | Buffer): void {
    if (!this.isConnected) return;
    this.connection!.publish(
      uplinkSubject(this.enrolment.machine_id, kind),
      Buffer.isBuffer(message) ? message : JSON.stringify(message),
    );
  }

  /** Resolves once all that was sent has reached NATS, or the connection is lost. */
  async flush(): Promise<void> {
    await this.connection?.flush().catch(() => undefined);
  }

  async close(): Promise<void> {
    this.isConnected = false;
    if (this.connection) await settlesWithin(this.connection.close(), 1_000);
  }

  /** NATS dials again in silence, so this says why a dial failed, once for each reason. */
  private async dial() {
    const url = new URL(this.url);
    const agent = await proxyAgentFor(url);
    const socket = new WebSocket(url, { agent }).on('error', ({ message, code }: NodeJS.ErrnoException) => {
      const problem = message || code;
      if (problem !== this.lastProblem) this.log.warn({ problem, through_proxy: !!agent }, 'cannot reach the server');
      this.lastProblem = problem;
    });
    return { socket, encrypted: url.protocol === 'wss:' };
  }

  private async run(): Promise<void> {
    // The transport takes this option, though the types of `connect` leave it out.
    const transport = { wsFactory: () => this.dial() };
    const connection = await connect({
      ...transport,
      servers: this.url,
      authenticator: credsAuthenticator(Buffer.from(this.enrolment.credentials, 'base64')),
      // NATS would advertise its own addresses, which lie behind the gateway.
      ignoreClusterUpdates: true,
      waitOnFirstConnect: true,
      maxReconnectAttempts: -1,
      reconnectTimeWait: 500,
      timeout: 10_000,
      pingInterval: 10_000,
    });
    this.connection = connection;
    connection.subscribe(downlinkSubject(this.enrolment.machine_id, '>'), {
      callback: (error, message) =>
        error ? this.log.warn({ err: error }, 'subscription failed') : this.deliver(message),
    });
    this.setConnected(true);
    void (async () => {
      for await (const { type } of connection.status()) {
        if (type === Events.Disconnect || type === Events.Reconnect) this.setConnected(type === Events.Reconnect);
      }
    })();
    const error = await connection.closed();
    this.isConnected = false;
    if (error) throw error;
  }

  private setConnected(connected: boolean): void {
    this.isConnected = connected && !this.connection!.isClosed();
    this.log.info(this.isConnected ? 'connected to the server' : 'disconnected from the server');
    this.lastProblem = undefined;
    if (this.isConnected) this.listeners.connected();
  }

  private deliver(message: Msg): void {
    const kind = message.subject.split('.')[2]!;
    try {
      if (DOWNLINK_KINDS.includes(kind)) this.listeners[kind as keyof Downlink](message.json<never>());
    } catch (err) {
      this.log.error({ err, kind }, 'message not handled');
    }
  }
}
