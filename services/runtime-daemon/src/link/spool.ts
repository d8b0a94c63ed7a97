import { closeSync, createReadStream, fdatasync, ftruncateSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { promisify } from 'node:util';
import { MAX_REPORT_RECORDS, type Ended, type RunRecord } from '@retinue/contracts';

const REPORT_BYTES = 512 * 1024;
const NEWLINE = 0x0a;
const COMMA = 0x2c;
const ENDED_PREFIX = '{"ended":';

/** One run's records on disk, a line of JSON each. Reports are read back from the file, so memory stays flat. */
export class Spool {
  private descriptor?: number;
  /** The byte at which each record starts, and then the file's size. */
  private readonly offsets = [0];
  /** A last record that the disk would not take. It is still worth delivering. */
  private unwritten?: string;
  hasEnded = false;

  constructor(private readonly path: string) {}

  /** Opens what an earlier daemon left, dropping a last line that it did not finish. */
  static async reopen(path: string): Promise<Spool> {
    const spool = new Spool(path);
    let position = 0;
    for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
      for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1))
        spool.offsets.push(position + at + 1);
      position += chunk.length;
    }
    spool.descriptor = openSync(path, 'r+');
    ftruncateSync(spool.descriptor, spool.bytes);
    spool.hasEnded =
      spool.count > 0 &&
      spool
        .read(spool.count - 1)
        .toString()
        .startsWith(ENDED_PREFIX);
    return spool;
  }

  get count(): number {
    return this.offsets.length - (this.unwritten ? 0 : 1);
  }

  get bytes(): number {
    return this.offsets.at(-1)!;
  }

  bytesFrom(offset: number): number {
    return this.bytes - this.offsets[offset]!;
  }

  /** Creating the file records the attempt: a restarted daemon reports each run that it finds unended. */
  create(): number {
    return (this.descriptor ??= openSync(this.path, 'w+', 0o600));
  }

  /** Synchronous, so that a tool can print no faster than the disk takes it. */
  append(record: RunRecord): void {
    const line = Buffer.from(`${JSON.stringify(record)}\n`);
    for (let written = 0; written < line.length;) {
      written += writeSync(this.create(), line, written, line.length - written, this.bytes + written);
    }
    this.offsets.push(this.bytes + line.length);
  }

  end(ended: Ended): void {
    this.hasEnded = true;
    try {
      this.append({ ended });
    } catch {
      this.unwritten = `${JSON.stringify({ ended })}\n`;
    }
  }

  /** For a result that has to wait here, perhaps through a power cut. */
  async sync(): Promise<void> {
    if (this.descriptor !== undefined) await promisify(fdatasync)(this.descriptor);
  }

  /** The records from `offset` that fit in one report, as the items of a JSON array. */
  batch(offset: number): { items: Buffer; upTo: number } {
    let upTo = offset + 1;
    const limit = Math.min(this.offsets.length - 1, offset + MAX_REPORT_RECORDS);
    while (upTo < limit && this.offsets[upTo + 1]! - this.offsets[offset]! <= REPORT_BYTES) upTo += 1;
    const lines = this.read(offset, upTo);
    for (let index = offset + 1; index < upTo; index += 1)
      lines[this.offsets[index]! - this.offsets[offset]! - 1] = COMMA;
    return { items: lines, upTo };
  }

  remove(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
    rmSync(this.path, { force: true });
  }

  private read(from: number, upTo = from + 1): Buffer {
    if (this.unwritten && from === this.count - 1) return Buffer.from(this.unwritten);
    const lines = Buffer.alloc(this.offsets[upTo]! - this.offsets[from]!);
    readSync(this.descriptor!, lines, 0, lines.length, this.offsets[from]!);
    return lines;
  }
}
