import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { freePort } from '@retinue/processes/free-port';

const [FIRST_PORT, PORTS_PER_WORKER, WORKERS] = [10_100, 2_800, 8];

/** For a program that listens a little later. Each of Jest's workers has its own range, so no other picks it meanwhile. */
export function ownPort(): Promise<number> {
  const from = FIRST_PORT + (Number(process.env.JEST_WORKER_ID ?? 0) % WORKERS) * PORTS_PER_WORKER;
  return freePort(from, from + PORTS_PER_WORKER);
}

/** Starts a server on a port of 127.0.0.1, by default a free one, and returns its origin. */
export async function listenOnLoopback(server: Server, port = 0): Promise<string> {
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
