import { printedForms } from '@retinue/secrets';
import { MIN_KEY_LENGTH } from './held-keys.js';

/** Blanks out keys in what an endpoint sends back. Lengths stay the same, so a `Content-Length` stays true. */
export class KeyFilter {
  private readonly forms: string[];

  constructor(keys: string[]) {
    this.forms = [...new Set(keys.filter(({ length }) => length >= MIN_KEY_LENGTH).flatMap(printedForms))];
  }

  clean(text: string): string {
    return this.forms.reduce((rest, form) => rest.replaceAll(form, '*'.repeat(form.length)), text);
  }

  /** Passes each piece on as it comes, but for an end that could be the start of a key. An event ends with a line break. */
  async *stream(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let held = '';
    for await (const piece of pieces) {
      const text = this.clean(held + piece.toString('latin1'));
      const cut = Math.min(text.length, ...this.forms.map((form) => partialStart(text, form)));
      held = text.slice(cut);
      if (cut > 0) yield Buffer.from(text.slice(0, cut), 'latin1');
    }
    if (held) yield Buffer.from(held, 'latin1');
  }
}

/** Where the longest end of the text starts that the form begins with. */
function partialStart(text: string, form: string): number {
  let at = text.indexOf(form[0]!, Math.max(0, text.length - form.length + 1));
  while (at >= 0 && !form.startsWith(text.slice(at))) at = text.indexOf(form[0]!, at + 1);
  return at < 0 ? text.length : at;
}
