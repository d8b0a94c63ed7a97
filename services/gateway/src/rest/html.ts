import { createHash } from 'node:crypto';

/** Markup, as opposed to text that has yet to be escaped. */
export class Html {
  constructor(readonly source: string) {}
}

type Content = Html | string | undefined | Content[];

function render(content: Content = ''): string {
  if (content instanceof Html) return content.source;
  if (Array.isArray(content)) return content.map((part) => render(part)).join('');
  return content.replaceAll(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template whose strings stay text. */
export const markup = (literals: TemplateStringsArray, ...values: Content[]): Html =>
  new Html(literals.map((literal, index) => literal + render(values[index])).join(''));

/** The Content-Security-Policy source that admits this inline script or style, and no other. */
export const hashSource = (inline: string): string =>
  `'sha256-${createHash('sha256').update(inline).digest('base64')}'`;
