import { nameKey, UUID, type AssigneeType } from '@retinue/contracts';
import { DEEPEST_TOKEN, hasTypedName, markdownTokens, typedNameFinder } from '@retinue/formats/markdown';
import type { MarkedToken, Token } from 'marked';

export interface Mentioned {
  type: AssigneeType;
  id: string;
}

export type Mentionable = Mentioned & { name: string };

export interface Mentions {
  /** Each is listed once, in the order in which they were written. */
  named: Mentioned[];
  /** These names were typed after an `@`, and each fitted exactly one of those who can be mentioned. */
  typed_names: string[];
  everyone: boolean;
}

/** Only a link's target is read, so a name in its label can hold anything. */
const MENTION = new RegExp(`^mention://(agent|member|squad)/(${UUID})$`, 'i');
const EVERYONE = { name: 'all', link: 'mention://all/all' };

type Piece = { href: string } | { prose: string };

function childrenOf(token: MarkedToken): Token[] {
  if (token.type === 'list') return token.items.flatMap(({ tokens }) => tokens);
  if (token.type === 'table') return [token.header, ...token.rows].flat().flatMap(({ tokens }) => tokens);
  return token.type !== 'image' && 'tokens' in token ? (token.tokens ?? []) : [];
}

/** Finds the links and the prose. What is shown as code, or as it was written, is an example and mentions nobody. */
function piecesOf(tokens: Token[], depth = 0): Piece[] {
  if (depth > DEEPEST_TOKEN) return [];
  return (tokens as MarkedToken[]).flatMap((token): Piece[] => {
    if (token.type === 'link') return [{ href: token.href }];
    if (token.type === 'text' && !token.tokens) return [{ prose: token.text }];
    return piecesOf(childrenOf(token), depth + 1);
  });
}

function linkedIn(href: string): Mentioned[] {
  const [, type, id] = MENTION.exec(href) ?? [];
  return id ? [{ type: type!.toLowerCase() as AssigneeType, id: id.toLowerCase() }] : [];
}

/** A name that several have leads to nobody. It is still listed, so that a shorter one is not taken for it. */
function byNameKey(all: Mentionable[]): Map<string, Mentionable | undefined> {
  const byName = new Map<string, Mentionable | undefined>();
  for (const one of all) byName.set(nameKey(one.name), byName.has(nameKey(one.name)) ? undefined : one);
  return byName.set(EVERYONE.name, undefined);
}

/** @param listMentionable It is called only if a name was typed, which spares most comments the look-up. */
export async function mentionsIn(markdown: string, listMentionable: () => Promise<Mentionable[]>): Promise<Mentions> {
  const pieces = /@|mention:/i.test(markdown) ? piecesOf(markdownTokens(markdown) ?? []) : [];
  const isTyped = pieces.some((piece) => 'prose' in piece && hasTypedName(piece.prose));
  const byName = byNameKey(isTyped ? await listMentionable() : []);
  const findNames = typedNameFinder([...byName.keys()]);

  const named = new Map<string, Mentioned>();
  const typedNames = new Set<string>();
  let everyone = false;
  for (const piece of pieces) {
    const keys = 'prose' in piece ? findNames(piece.prose).map(({ key }) => key) : [];
    everyone ||= 'href' in piece ? piece.href.toLowerCase() === EVERYONE.link : keys.includes(EVERYONE.name);
    const typed = keys.flatMap((key) => byName.get(key) ?? []);
    for (const { name } of typed) typedNames.add(name);
    for (const { type, id } of 'href' in piece ? linkedIn(piece.href) : typed) named.set(type + id, { type, id });
  }
  return { named: [...named.values()], typed_names: [...typedNames], everyone };
}

export const isNote = (markdown: string): boolean => /^\/note(\s|$)/i.test(markdown.trimStart());
