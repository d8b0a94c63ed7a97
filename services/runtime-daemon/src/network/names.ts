import { createSocket, type Socket } from 'node:dgram';
import { getServers } from 'node:dns';
import { once } from 'node:events';
import { decode, encode, RECURSION_AVAILABLE, RECURSION_DESIRED, type Answer, type Question } from 'dns-packet';
import { isPublic, STAND_IN_NETWORK } from './addresses.js';
import { canonicalHost, parseHostRule } from './host-rules.js';
import { Refused, type Reach } from './reach.js';

const [SERVER_FAILURE, NO_SUCH_NAME] = [2, 3];
const TTL_SECONDS = 30;
const MAX_STAND_INS = 65_000;
const MAX_QUESTIONS = 256;
const RESOLVER_MS = 5_000;

/** Asks the machine's own resolver, for the records that are not addresses. */
async function askMachine(query: Buffer): Promise<Buffer> {
  const [server = '127.0.0.1'] = getServers();
  const { host, port = 53 } = parseHostRule(server) ?? { host: server };
  const socket = createSocket(host.includes(':') ? 'udp6' : 'udp4');
  try {
    socket.send(query, port, host);
    return ((await once(socket, 'message', { signal: AbortSignal.timeout(RESOLVER_MS) })) as [Buffer])[0];
  } finally {
    socket.close();
  }
}

/**
 * The name server of one sandbox. A host that the run can only reach through the daemon gets a stand-in address, at which
 * the daemon listens, so a program needs to know nothing of proxies.
 */
export class Names {
  private readonly standIns = new Map<string, string>();
  private readonly hosts = new Map<string, string>();
  private asking = 0;

  /** @param routed The private addresses that the run has a route to. Without this it has no route to anywhere. */
  constructor(
    private readonly reach: Reach,
    private readonly routed?: string[],
  ) {}

  standInFor(host: string): string {
    let address = this.standIns.get(host);
    if (address) return address;
    const number = this.standIns.size + 2;
    if (number > MAX_STAND_INS) throw new Error('The run has looked up too many names.');
    address = `${STAND_IN_NETWORK.replace(/\d+$/, `${number >> 8}`)}.${number & 255}`;
    this.standIns.set(host, address);
    this.hosts.set(address, host);
    return address;
  }

  /** The host that a run means by an address. */
  hostAt(address: string): string {
    return this.hosts.get(address) ?? address;
  }

  serve(socket: Socket): void {
    socket.on('error', () => undefined);
    socket.on('message', (query, { port, address }) => {
      if (this.asking >= MAX_QUESTIONS) return;
      this.asking += 1;
      // What is no query gets no answer, and neither does one whose sandbox has closed.
      this.answer(query)
        .then((reply) => socket.send(reply, port, address))
        .catch(() => undefined)
        .finally(() => (this.asking -= 1));
    });
  }

  async answer(query: Buffer): Promise<Buffer> {
    const { id, questions = [] } = decode(query);
    const [{ name, type }] = questions as [Question];
    const reply = (code: number, answers: Answer[] = []): Buffer =>
      encode({
        type: 'response',
        id,
        flags: RECURSION_DESIRED | RECURSION_AVAILABLE | code,
        questions: [questions[0]!],
        answers,
      });
    try {
      // A run has only IPv4, and a restricted one learns nothing but addresses.
      if (type === 'AAAA' || (type !== 'A' && this.reach.isRestricted)) return reply(0);
      if (type !== 'A') return await askMachine(query);
      const addresses = await this.addressesOf(canonicalHost(name));
      return reply(
        0,
        addresses.map((data) => ({ type, name, ttl: TTL_SECONDS, data })),
      );
    } catch (error) {
      const isUnknown = error instanceof Refused || (error as NodeJS.ErrnoException).code === 'ENOTFOUND';
      return reply(isUnknown ? NO_SUCH_NAME : SERVER_FAILURE);
    }
  }

  private async addressesOf(host: string): Promise<string[]> {
    if (/(^|\.)localhost$/.test(host)) return ['127.0.0.1'];
    const found = (await this.reach.admit({ host })).filter(({ family }) => family === 4).map(({ address }) => address);
    const isRouted = (address: string): boolean =>
      this.routed !== undefined && (isPublic(address) || this.routed.includes(address));
    return found.length > 0 && found.every(isRouted) ? found : [this.standInFor(host)];
  }
}
