/**
 * A program of its own, which starts in a sandbox's new network. It opens the sockets that its arguments name, hands them
 * to the daemon, and ends. A socket stays in the network that it was made in, so the daemon then listens in there.
 */
import { createSocket, type Socket } from 'node:dgram';
import { createServer, type Server } from 'node:net';

const [resolver, ...endpoints] = process.argv.slice(2);
let left = endpoints.length + 1;

function handOver(index: number, socket?: Server | Socket): void {
  process.send!(index, socket, () => {
    socket?.close();
    if ((left -= 1) === 0) process.disconnect();
  });
}

const names = createSocket('udp4').bind(53, resolver, () => handOver(-1, names));
for (const [index, endpoint] of endpoints.entries()) {
  const [host, port] = endpoint.split(' ');
  // A machine with no IPv6 cannot have an address of that kind, and the others still serve.
  const server: Server = createServer()
    .on('error', () => handOver(index))
    .listen(Number(port), host, () => handOver(index, server));
}
