import { isRecord, MAX_JSON_DEPTH, type Json, type JsonObject, type MessageBody } from '@retinue/contracts';
import { Masker } from '@retinue/secrets';

const MAX_MESSAGE_BYTES = 256 * 1024;
const MAX_TRANSCRIPT_BYTES = 256 * 1024 * 1024;
const MAX_NAME_LENGTH = 200;
const CUT_NOTE = '\n[cut at 256 KiB]';

/** Postgres stores neither a NUL nor half a surrogate pair. */
const storable = (text: string): string => text.replaceAll('\0', '\uFFFD').toWellFormed();

class TooDeep extends Error {}

/** Everything that a tool says passes through here before it is spooled: masked, cut, and made fit to store. */
export class Transcript {
  /** The end of the text so far, kept back because the next piece could make a secret of it. */
  private held?: { type: 'text' | 'thinking'; text: string };
  private bytes = 0;
  private masker: Masker;

  constructor(
    private secrets: string[],
    private readonly write: (message: MessageBody) => void,
  ) {
    this.masker = new Masker(secrets);
  }

  /** Masks these too from now on. */
  hide(secrets: string[]): void {
    const added = secrets.filter((secret) => !this.secrets.includes(secret));
    if (added.length > 0) this.masker = new Masker((this.secrets = [...this.secrets, ...added]));
  }

  /** Returns the message as it was stored, unless it is streamed text. */
  add(message: MessageBody): MessageBody | undefined {
    const { type, content, output, input, tool, call_id, is_error, truncated } = message;
    if (type !== this.held?.type) this.flush();
    if (type === 'text' || type === 'thinking') {
      this.stream(type, content ?? '');
      return undefined;
    }

    const body: MessageBody = {
      type,
      tool: tool && this.name(tool),
      call_id: call_id && this.name(call_id),
      is_error,
      truncated,
    };
    if (input) Object.assign(body, this.toolInput(input));
    for (const [field, text] of [
      ['content', content],
      ['output', output],
    ] as const) {
      if (text === undefined) continue;
      const cleaned = this.clean(text);
      body[field] = cleaned.text;
      body.truncated ||= cleaned.truncated;
    }
    this.store(body);
    return body;
  }

  flush(): void {
    const { held } = this;
    this.held = undefined;
    if (held?.text) this.storeText(held.type, this.masker.mask(held.text));
  }

  /** Masking comes first, so that the cut cannot leave half a secret. */
  clean(text: string): { text: string; truncated?: true } {
    const isHuge = text.length > 2 * MAX_MESSAGE_BYTES;
    return cut(
      isHuge ? this.masker.maskSoFar(text.slice(0, 2 * MAX_MESSAGE_BYTES)).masked : this.masker.mask(text),
      isHuge,
    );
  }

  mask(text: string): string {
    return this.masker.mask(text);
  }

  name(text: string): string {
    return this.clean(text).text.slice(0, MAX_NAME_LENGTH).toWellFormed();
  }

  private stream(type: 'text' | 'thinking', piece: string): void {
    const text = (this.held?.text ?? '') + piece;
    this.held = undefined;
    if (text.length > MAX_MESSAGE_BYTES) {
      const { text: content, truncated } = this.clean(text);
      return this.store({ type, content, truncated });
    }
    // A piece can end between the halves of a character.
    const whole = text.replace(/[\uD800-\uDBFF]$/, '');
    const { masked, held } = this.masker.maskSoFar(whole);
    this.held = { type, text: held + text.slice(whole.length) };
    if (masked) this.storeText(type, masked);
  }

  private storeText(type: 'text' | 'thinking', masked: string): void {
    const { text: content, truncated } = cut(masked);
    this.store({ type, content, truncated });
  }

  /** An input too large to keep as an object is kept as the start of its text. */
  private toolInput(input: JsonObject): Pick<MessageBody, 'input' | 'content' | 'truncated'> {
    try {
      const masked = this.cleanJson(input, 0) as JsonObject;
      const { text, truncated } = cut(JSON.stringify(masked));
      return truncated ? { content: text, truncated } : { input: masked };
    } catch (error) {
      if (!(error instanceof TooDeep)) throw error;
      return { content: '[the input is nested too deeply to keep]', truncated: true };
    }
  }

  private cleanJson(value: Json, depth: number): Json {
    if (typeof value === 'string') return this.clean(value).text;
    if (typeof value === 'number')
      return this.masker.mask(String(value)) === String(value) ? value : this.masker.mask(String(value));
    if (typeof value !== 'object' || value === null) return value;
    if (depth >= MAX_JSON_DEPTH) throw new TooDeep();
    if (!isRecord(value)) return value.map((item) => this.cleanJson(item, depth + 1));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.clean(key).text, this.cleanJson(item, depth + 1)]),
    );
  }

  private store(message: MessageBody): void {
    if (this.bytes > MAX_TRANSCRIPT_BYTES) return;
    this.bytes += Buffer.byteLength(JSON.stringify(message));
    const notice = 'The transcript has reached 256 MiB. The run goes on, and only its result will be kept.';
    this.write(this.bytes > MAX_TRANSCRIPT_BYTES ? { type: 'error', content: notice, truncated: true } : message);
  }
}

function cut(masked: string, wasCut = false): { text: string; truncated?: true } {
  const text = storable(masked);
  if (!wasCut && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES) return { text };
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_MESSAGE_BYTES - CUT_NOTE.length));
  return { text: text.slice(0, read) + CUT_NOTE, truncated: true };
}
