/** Git's wire format, in which each packet starts with its own length as four hexadecimal digits. */
import type { IncomingMessage } from 'node:http';
import { GitFailure } from './git.js';

export const FLUSH = '0000';
const MAX_SIDE_BAND_BYTES = 65_515;

export function packet(content: string | Buffer): Buffer {
  const bytes = Buffer.from(content);
  return Buffer.concat([Buffer.from((bytes.length + 4).toString(16).padStart(4, '0')), bytes]);
}

/** Lines, and the flush that ends them. */
export const section = (lines: string[]): Buffer =>
  Buffer.concat([...lines.map((line) => packet(`${line}\n`)), Buffer.from(FLUSH)]);

/** Band 1 is the answer itself, and git prints band 2 after "remote:". */
export function sideBand(band: 1 | 2, content: Buffer): Buffer {
  const packets: Buffer[] = [];
  for (let at = 0; at < content.length; at += MAX_SIDE_BAND_BYTES)
    packets.push(packet(Buffer.concat([Buffer.of(band), content.subarray(at, at + MAX_SIDE_BAND_BYTES)])));
  return Buffer.concat(packets);
}

/** What a server first says. The capabilities ride on the first ref, or on a stand-in if there is none. */
export function advertisement(service: string, refs: [string, string][], capabilities: string[]): Buffer {
  const [first = `${'0'.repeat(40)} capabilities^{}`, ...rest] = refs.map(([name, id]) => `${id} ${name}`);
  return Buffer.concat([section([`# service=${service}`]), section([`${first}\0${capabilities.join(' ')}`, ...rest])]);
}

/** Reads the packets at the head of a stream, and leaves what follows them. */
export class PacketReader {
  private held: Buffer = Buffer.alloc(0);
  private readonly chunks: AsyncIterator<Buffer>;

  constructor(stream: AsyncIterable<Buffer>) {
    this.chunks = stream[Symbol.asyncIterator]();
  }

  /** The lines up to the next flush. */
  async section(maxLines: number): Promise<string[]> {
    const lines: string[] = [];
    for (let head; (head = (await this.take(4)).toString()) !== FLUSH;) {
      const length = /^[0-9a-f]{4}$/.test(head) ? Number.parseInt(head, 16) : 0;
      if (length < 4) throw new GitFailure("The request is not in git's format.");
      if (lines.length >= maxLines) throw new GitFailure(`The request has more than ${maxLines} lines.`);
      lines.push((await this.take(length - 4)).toString().replace(/\n$/, ''));
    }
    return lines;
  }

  /** A reader that stops early leaves the stream open, so that the rest can be drained and the sender answered. */
  async *rest(): AsyncGenerator<Buffer> {
    yield this.held;
    this.held = Buffer.alloc(0);
    for (let next; !(next = await this.chunks.next()).done;) yield next.value;
  }

  async drain(): Promise<void> {
    while (!(await this.chunks.next()).done);
  }

  private async take(length: number): Promise<Buffer> {
    while (this.held.length < length) {
      const next = await this.chunks.next();
      if (next.done) throw new GitFailure('The request ended too soon.');
      this.held = Buffer.concat([this.held, next.value]);
    }
    const taken = this.held.subarray(0, length);
    this.held = this.held.subarray(length);
    return taken;
  }
}

export async function bodyOf(request: IncomingMessage, maxMb: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of request as AsyncIterable<Buffer>)
    if ((length += chunk.length) <= maxMb * 2 ** 20) chunks.push(chunk);
  if (length > maxMb * 2 ** 20) throw new GitFailure(`The request is larger than ${maxMb} MB.`);
  return Buffer.concat(chunks);
}
