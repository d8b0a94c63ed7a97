import type { RunMessage } from '@retinue/contracts';

export type TranscriptEntry = { seq: number } & (
  { type: 'text' | 'thinking' | 'error'; text: string } | { type: 'tool'; call: RunMessage; result?: RunMessage }
);

/** Past this, text goes on in a new entry at the next paragraph, so that only its end is parsed again as it grows. */
const LONG_TEXT = 1_500;

const isInCodeBlock = (text: string): boolean => (text.match(/^\s*(```|~~~)/gm)?.length ?? 0) % 2 === 1;

/** Folds messages into what a reader sees: pieces of text joined, and each tool call with its result. */
export class TranscriptEntries {
  /** An entry that changes is replaced, so that React can tell. */
  readonly entries: TranscriptEntry[] = [];
  private readonly openCalls = new Map<string | undefined, number>();

  add(message: RunMessage): void {
    const { type, seq, call_id, content = '' } = message;
    if (type === 'tool_use') this.openCalls.set(call_id, this.entries.push({ type: 'tool', seq, call: message }) - 1);
    else if (type === 'tool_result') this.addResult(message);
    else if (type === 'error') this.entries.push({ type, seq, text: content });
    else this.addText(type, seq, content);
  }

  private addResult(result: RunMessage): void {
    const index = this.openCalls.get(result.call_id) ?? this.entries.length;
    const entry = this.entries[index];
    this.openCalls.delete(result.call_id);
    this.entries[index] =
      entry?.type === 'tool' ? { ...entry, result } : { type: 'tool', seq: result.seq, call: result, result };
  }

  private addText(type: 'text' | 'thinking', seq: number, piece: string): void {
    const last = this.entries.at(-1);
    if (last?.type !== type) return void this.entries.push({ type, seq, text: piece });
    const paragraph =
      type === 'text' && last.text.length > LONG_TEXT ? /\n\n(?=\S)/.exec(last.text.slice(-2) + piece) : null;
    // The two characters that were put before the piece are as long as the break itself.
    const cut =
      paragraph && !isInCodeBlock(last.text + piece.slice(0, paragraph.index)) ? paragraph.index : piece.length;
    this.entries[this.entries.length - 1] = { ...last, text: last.text + piece.slice(0, cut) };
    if (cut < piece.length) this.entries.push({ type, seq, text: piece.slice(cut) });
  }
}
