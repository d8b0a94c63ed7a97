/** The daemon's way to a server that a tool runs on its own loopback. */
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { execa } from 'execa';

const TIMEOUT_MS = 30_000;

/** A socket stays in the network that it was made in, so a short-lived program makes it there and hands it over. */
const DIALLER = `const socket = net.connect(Number(process.argv[1]), '127.0.0.1', () =>
  process.send('', socket, () => process.disconnect()));`;

/** @param enter The words that start a command in the run's network, if it has one. */
export async function dialIn(enter: string[], port: number): Promise<Socket> {
  if (enter.length === 0) {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect');
    return socket;
  }
  const [file, ...args] = [...enter, process.execPath, '-e', DIALLER, String(port)];
  const dialler = execa(file, args, {
    ipc: true,
    serialization: 'json',
    extendEnv: false,
    cwd: '/',
    timeout: TIMEOUT_MS,
  });
  return new Promise((resolve, reject) => {
    dialler.on('message', (_, socket) => resolve(socket as Socket));
    dialler.catch(() => reject(new Error(`Nothing answers on port ${port} in the run's sandbox.`)));
  });
}
