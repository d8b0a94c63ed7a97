import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createListener, type AddressInfo, type Server, type Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Origin, Provision, Route } from '../provisions/provision.js';
import { forward, splice } from './forward.js';
import { describeRule, hostOfUrl, parseHostRule, type Endpoint } from './host-rules.js';
import { Refused, type Reach } from './reach.js';

/** The door's port in a network of the run's own. */
export const DOOR_PORT = 7419;

/** The daemon has one table of descriptors for all runs. */
const MAX_CONNECTIONS = 2_048;
/** A program may write to a host and exit at once, and its last bytes get this long to arrive. */
const DRAIN_MS = 1_000;

const statusOf = (error: Error): string => (error instanceof Refused ? '403 Forbidden' : '502 Bad Gateway');

/** The daemon's side of one sandbox: the run's proxy, and the routes that its provisions serve. */
export class Door {
  private port = DOOR_PORT;
  /** On the machine's loopback, where others could knock, the routes lie under a secret path. */
  private prefix = '';
  private readonly routes = new Map<string, Route>();
  private readonly origins = new Map<string, Origin>();
  /** The connections that were meant for one of those. */
  private readonly intercepted = new WeakMap<Socket, Route>();
  private readonly listeners: Server[] = [];
  private readonly relayed = new WeakSet<Socket>();
  private readonly connections = new Set<Socket>();
  private isClosed = false;
  // An upload or a model's reply may take any time.
  private readonly http = createServer({ requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 64 * 1024 })
    .on('request', (request, response) => void this.answer(request, response))
    .on('connect', (request, socket, head) => void this.tunnel(request, socket as Socket, head));

  /** @param isServing Whether a turn is in progress. */
  constructor(
    private readonly reach: Reach,
    private readonly isServing: () => boolean,
  ) {}

  /** Where the run finds its proxy. */
  get origin(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  /** Where the run finds the routes. */
  get url(): string {
    return this.origin + this.prefix;
  }

  serve({ routes = {}, origins = {} }: Provision): void {
    for (const [host, origin] of Object.entries(origins)) this.origins.set(host, origin);
    for (const [name, route] of Object.entries(routes)) this.routes.set(name, route);
  }

  /** For a run that has no network of its own. */
  async listenOnMachine(): Promise<void> {
    const listener = createListener().listen(0, '127.0.0.1');
    await once(listener, 'listening');
    this.port = (listener.address() as AddressInfo).port;
    this.prefix = `/${randomUUID()}`;
    this.listenOn(listener);
  }

  /** @param endpointOf Where a connection was meant to go, if the listener stands in for hosts and is not the proxy's. */
  listenOn(listener: Server, endpointOf?: (socket: Socket) => Endpoint): void {
    if (this.isClosed) return void listener.close();
    this.listeners.push(listener);
    listener.on('error', () => undefined);
    listener.on('connection', (socket) => {
      if (this.connections.size >= MAX_CONNECTIONS) return void socket.destroy();
      this.connections.add(socket);
      socket.allowHalfOpen = true;
      socket.setNoDelay().on('close', () => this.connections.delete(socket));
      socket.on('error', () => socket.destroy());
      if (!endpointOf) return void this.http.emit('connection', socket);
      const origin = this.origins.get(describeRule(endpointOf(socket)));
      if (origin) return this.intercept(socket, origin);
      this.relayed.add(socket);
      this.reach.connect(endpointOf(socket)).then(
        (outer) => splice(socket, outer),
        () => socket.resetAndDestroy(),
      );
    });
  }

  close(): void {
    this.isClosed = true;
    for (const listener of this.listeners) listener.close();
    for (const socket of this.connections) {
      if (this.relayed.has(socket)) setTimeout(() => socket.destroy(), DRAIN_MS).unref();
      else socket.destroy();
    }
  }

  private intercept(socket: Socket, { route, identity: secureContext }: Origin): void {
    const inner = secureContext ? new TLSSocket(socket, { isServer: true, secureContext }) : socket;
    this.intercepted.set(inner, route);
    this.http.emit('connection', inner);
  }

  /** What is to answer a request, and the path that it is given. A request for another host has no route. */
  private routeOf({ url: target = '', socket }: IncomingMessage): { route?: Route; path: string } | URL {
    const intercepting = this.intercepted.get(socket);
    if (intercepting) return { route: target.startsWith('/') ? intercepting : undefined, path: target };
    // A client that sends everything to its proxy asks for the door's own routes in that way too.
    const path = target.startsWith(`${this.origin}/`) ? target.slice(this.origin.length) : target;
    if (/^https?:\/\//i.test(path)) {
      const url = new URL(path);
      const origin = this.origins.get(hostOfUrl(url));
      return origin ? { route: origin.route, path: url.pathname + url.search } : url;
    }
    const [, name = '', rest = ''] =
      (path.startsWith(this.prefix) && /^\/([^/?]+)(.*)$/.exec(path.slice(this.prefix.length))) || [];
    return { route: this.routes.get(name), path: rest };
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const found = this.routeOf(request);
      if (found instanceof URL) return await forward(this.reach, request, response, found);
      const { route, path } = found;
      if (!route) return void response.writeHead(404).end('The daemon serves nothing here.\n');
      if (!this.isServing()) throw new Refused('No run is in progress in this sandbox.');
      await route(request, response, path);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else
        response
          .writeHead(Number.parseInt(statusOf(error as Error)), { 'content-type': 'text/plain' })
          .end(`${(error as Error).message}\n`);
    }
  }

  private async tunnel({ url = '' }: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    try {
      const { host, port } = parseHostRule(url.replace(/\.(?=:\d+$)/, '')) ?? {};
      if (!host || !port) throw new Error('That is no host and port.');
      const established = 'HTTP/1.1 200 Connection established\r\n\r\n';
      if (`http://${url}` === this.origin) {
        socket.write(established);
        return void this.http.emit('connection', socket);
      }
      const origin = this.origins.get(describeRule({ host, port }));
      if (origin) {
        socket.write(established);
        socket.unshift(head);
        return this.intercept(socket, origin);
      }
      const outer = await this.reach.connect({ host, port });
      socket.write(established);
      outer.write(head);
      splice(socket, outer);
    } catch (error) {
      socket.end(`HTTP/1.1 ${statusOf(error as Error)}\r\nConnection: close\r\n\r\n${(error as Error).message}\n`, () =>
        socket.destroy(),
      );
    }
  }
}
