/** A refusal names fields as the API does. These help an interface to name them as its own user knows them. */

export type NameOf = (field: string) => string | undefined;

/** A field's path, such as `conversation_starters.0.label`, with its positions counted from 1. A file's name is one step. */
export function stepsOf(field: string): [top: string, ...below: (string | number)[]] {
  if (!/^[a-z_]+(\.|$)/.test(field) || /\.(md|json|ya?ml|toml)$/.test(field)) return [field];
  const [top = '', ...below] = field.split('.');
  return [top, ...below.map((step) => (/^\d+$/.test(step) ? Number(step) + 1 : step))];
}

/** Renames the other fields that a message speaks of. What it quotes is the person's own text, and stays. */
export const withFieldNames = (message: string, nameOf: NameOf): string =>
  message.replaceAll(/"[^"]*"|(?<!\S)[a-z]+(?:_[a-z]+)+\b/g, (word) =>
    word.startsWith('"') ? word : (nameOf(word) ?? word),
  );
