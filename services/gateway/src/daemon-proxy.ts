import { request as httpRequest, type IncomingMessage, type Server } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { LINK_PATH } from '@retinue/contracts';
import { GatewaySettings } from './settings.js';

/** Carries daemons' WebSockets to NATS, byte for byte. NATS checks their credentials. */
@Injectable()
export class DaemonProxy implements OnModuleInit, OnModuleDestroy {
  private readonly sockets = new Set<Socket>();

  constructor(
    private readonly http: HttpAdapterHost,
    private readonly settings: GatewaySettings,
  ) {}

  onModuleInit(): void {
    const server = this.http.httpAdapter.getHttpServer() as Server;
    server.on('upgrade', (request, socket, head) => this.connect(request, socket as Socket, head));
  }

  onModuleDestroy(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  private connect(request: IncomingMessage, daemon: Socket, head: Buffer): void {
    const refuse = (status: string): void => void daemon.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`);
    this.sockets.add(daemon);
    daemon.on('close', () => this.sockets.delete(daemon)).on('error', () => daemon.destroy());
    if (request.url !== LINK_PATH) return refuse('404 Not Found');

    const target = new URL(this.settings.nats_websocket_url.replace(/^ws/, 'http'));
    const send = target.protocol === 'https:' ? httpsRequest : httpRequest;
    send(target, { headers: { ...request.headers, host: target.host }, agent: false })
      .on('upgrade', (response, nats, natsHead) => {
        const headers = Object.entries(response.headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
        daemon.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join('')}\r\n`);
        daemon.write(natsHead);
        nats.setNoDelay().write(head);
        pipeline(daemon, nats, daemon, () => {
          daemon.destroy();
          nats.destroy();
        });
      })
      .on('response', (response) => {
        response.destroy();
        refuse('502 Bad Gateway');
      })
      .on('error', () => refuse('502 Bad Gateway'))
      .end();
  }
}
