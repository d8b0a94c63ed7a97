const NEWLINE = 0x0a;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LETTER_U = 0x75;

/** Even if it is all six-byte escapes, this much of a string is more than a transcript message keeps. */
const MAX_STRING_BYTES = 2 * 1024 * 1024;
const MAX_LINE_BYTES = 16 * 1024 * 1024;

/** Drops the rest of any JSON string that grows too long, as the bytes arrive, and leaves the JSON valid. */
class StringShortener {
  private inString = false;
  private stringBytes = 0;
  private dropping = false;
  /** -1 just after a backslash; otherwise how many hex digits of an escape are still to come. */
  private escape = 0;

  shorten(bytes: Buffer): Buffer {
    const kept = Buffer.allocUnsafe(bytes.length);
    let length = 0;
    for (const byte of bytes) if (this.keeps(byte)) kept[length++] = byte;
    return length === bytes.length ? kept : Buffer.from(kept.subarray(0, length));
  }

  private keeps(byte: number): boolean {
    if (byte === QUOTE && this.escape === 0) {
      this.inString = !this.inString;
      this.stringBytes = 0;
      this.dropping = false;
      return true;
    }
    if (!this.inString) return true;
    if (++this.stringBytes > MAX_STRING_BYTES && this.escape === 0) this.dropping = true;
    if (this.escape === -1) this.escape = byte === LETTER_U ? 4 : 0;
    else if (this.escape > 0) this.escape -= 1;
    else if (byte === BACKSLASH) this.escape = -1;
    return !this.dropping;
  }
}

export interface LineListener {
  object(line: Record<string, unknown>): void;
  /** A line of this many bytes was too long to keep, and nothing of it could be read. */
  dropped(bytes: number): void;
}

/**
 * Reads one JSON object a line from bytes that may be anything, in bounded memory. A huge line keeps
 * its meaning, so that a tool's result or the end of a call is not lost for being long. Other lines are skipped.
 */
export class JsonLines {
  private parts: Buffer[] = [];
  private keptBytes = 0;
  private seenBytes = 0;
  private shortener?: StringShortener;

  constructor(private readonly listener: LineListener) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.collect(chunk.subarray(start, end));
      this.endLine();
      start = end + 1;
    }
    if (start < chunk.length) this.collect(chunk.subarray(start));
  }

  /** Also for the end of the output, where a last line may lack its newline. */
  endLine(): void {
    const { parts, keptBytes, seenBytes } = this;
    this.parts = [];
    this.keptBytes = this.seenBytes = 0;
    this.shortener = undefined;
    const line = keptBytes > MAX_LINE_BYTES ? undefined : parseObject(Buffer.concat(parts).toString());
    if (line) this.listener.object(line);
    else if (seenBytes > MAX_STRING_BYTES) this.listener.dropped(seenBytes);
  }

  private collect(bytes: Buffer): void {
    this.seenBytes += bytes.length;
    if (this.keptBytes > MAX_LINE_BYTES) return;
    if (this.seenBytes > MAX_STRING_BYTES && !this.shortener) {
      this.shortener = new StringShortener();
      this.parts = [this.shortener.shorten(Buffer.concat(this.parts))];
    }
    const kept = this.shortener?.shorten(bytes) ?? bytes;
    this.keptBytes += kept.length;
    if (this.keptBytes > MAX_LINE_BYTES) this.parts = [];
    else if (kept.length > 0) this.parts.push(kept);
  }
}

/** Starts at the object, past any byte order mark, colour code or stray output that shares its line. */
function parseObject(line: string): Record<string, unknown> | undefined {
  const start = line.search(/\{ *"/);
  if (start < 0) return undefined;
  try {
    return JSON.parse(line.slice(start)) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}
