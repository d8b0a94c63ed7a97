import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { until } from '@retinue/flow';
import { listenOnLoopback } from './loopback.js';

export interface Received {
  headers: IncomingHttpHeaders;
  body: string;
}

/** A webhook's other end, on loopback. It answers 204 until it is given another `answer`. */
export class WebhookReceiver {
  url!: string;
  readonly received: Received[] = [];
  answer: (response: ServerResponse, request: Received) => unknown = (response) => response.writeHead(204).end();
  private readonly server = createServer((request, response) => {
    text(request).then(
      (body) => {
        const received = { headers: request.headers, body };
        this.received.push(received);
        return this.answer(response, received);
      },
      () => response.destroy(),
    );
  });

  static async start(port?: number): Promise<WebhookReceiver> {
    const receiver = new WebhookReceiver();
    receiver.url = `${await listenOnLoopback(receiver.server, port)}/hook`;
    return receiver;
  }

  untilReceived(count: number): Promise<Received[]> {
    return until(`${count} webhook requests`, () => this.received.length >= count && this.received);
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }
}
