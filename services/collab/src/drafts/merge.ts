import { isDeepStrictEqual } from 'node:util';
import {
  isRecord,
  MAX_AGENT_SKILLS,
  MAX_DRAFT_BYTES,
  PERMISSION_SCOPES,
  type ConversationStarter,
  type DraftFields,
  type UnappliedChange,
} from '@retinue/contracts';
import { cut } from '../text.js';

export type DraftField = keyof DraftFields;

export const EMPTY_DRAFT: DraftFields = {
  name: '',
  description: '',
  instructions: '',
  conversation_starters: [],
  model: '',
  skill_ids: [],
  permission_scope: 'private',
  member_ids: [],
  thinking_level: '',
  service_tier: '',
  avatar_url: '',
};

/** The Builder was given these ids to choose from. */
export interface Choices {
  models: string[];
  skills: string[];
  members: string[];
}

export const fits = (draft: DraftFields): boolean => Buffer.byteLength(JSON.stringify(draft)) <= MAX_DRAFT_BYTES;

export const changedFields = (before: DraftFields, after: DraftFields): DraftField[] =>
  (Object.keys(EMPTY_DRAFT) as DraftField[]).filter((field) => !isDeepStrictEqual(before[field], after[field]));

/** JSON can spell what Postgres cannot store. */
const storable = (text: string): string => text.toWellFormed().replaceAll('\0', '');

const textOf = (value: unknown, max: number): string | undefined =>
  typeof value === 'string' ? cut(storable(value).trim(), max).trimEnd() : undefined;

const idsOf = (value: unknown, known: string[], max: number): string[] | undefined => {
  if (!Array.isArray(value) || !value.every((id) => typeof id === 'string')) return undefined;
  const allowed = new Set(known);
  return [...new Set(value.map((id) => id.toLowerCase()))].filter((id) => allowed.has(id)).slice(0, max);
};

function startersOf(value: unknown): ConversationStarter[] | undefined {
  if (!Array.isArray(value) || !value.every(isRecord)) return undefined;
  const starters = value.map(({ label, prompt }) => ({
    label: textOf(label, 80) ?? '',
    prompt: textOf(prompt, 4_000) ?? '',
  }));
  return starters.filter(({ label, prompt }) => label && prompt).slice(0, 3);
}

/** Each field that the Builder may fill has a reader, which returns nothing if the draft's own value should stay. */
const READERS = {
  name: (value) => textOf(typeof value === 'string' ? value.replaceAll(/[\s\p{Cc}]+/gu, ' ') : value, 100),
  description: (value) => textOf(value, 255),
  instructions: (value) => textOf(value, 100_000),
  conversation_starters: startersOf,
  model: (value, { models }) => ['', ...models].find((model) => model === value),
  skill_ids: (value, { skills }) => idsOf(value, skills, MAX_AGENT_SKILLS),
  permission_scope: (value) => PERMISSION_SCOPES.find((scope) => scope === value),
  member_ids: (value, { members }) => idsOf(value, members, 1_000),
} satisfies { [Field in DraftField]?: (value: unknown, choices: Choices) => DraftFields[Field] | undefined };

const BUILDER_FIELDS = Object.keys(READERS) as (keyof typeof READERS)[];

/** The Builder sees only these fields of a draft. */
export const shownToBuilder = (draft: DraftFields): object =>
  Object.fromEntries(BUILDER_FIELDS.map((field) => [field, draft[field]]));

/** The `edited` fields are those that the person has changed since the Builder was asked. They keep the person's value. */
export function mergeDraft(
  draft: DraftFields,
  reply: Record<string, unknown>,
  choices: Choices,
  edited: DraftField[],
): DraftFields {
  let merged = draft;
  const set = (field: DraftField, value: unknown): void => {
    const next = { ...merged, [field]: value };
    if (value !== undefined && !edited.includes(field) && fits(next)) merged = next;
  };
  for (const field of BUILDER_FIELDS) set(field, READERS[field](reply[field], choices));
  if (merged.permission_scope !== 'members') set('member_ids', []);
  if (merged.model !== draft.model) for (const field of ['thinking_level', 'service_tier'] as const) set(field, '');
  return merged;
}

/** Two values say the same if they differ only in spacing and letter case, which the readers change. */
function wordsOf(value: unknown): string {
  const items = Array.isArray(value) ? (value as unknown[]) : [value];
  return items
    .flatMap((item) => (isRecord(item) ? [item.label, item.prompt] : [item]))
    .map((part) => (typeof part === 'string' ? part : JSON.stringify(part)))
    .join('')
    .replaceAll(/\s/g, '')
    .toLowerCase();
}

/** A reply repeats the fields that it leaves alone, so only what differs from the draft that it was `shown` is a change. */
export function unappliedChanges(
  reply: Record<string, unknown>,
  { shown, merged, edited }: { shown: DraftFields; merged: DraftFields; edited: DraftField[] },
): UnappliedChange[] {
  return BUILDER_FIELDS.flatMap((field) => {
    const value = reply[field] ?? shown[field];
    if ([shown[field], merged[field]].map(wordsOf).includes(wordsOf(value))) return [];
    const text = storable(typeof value === 'string' ? value : JSON.stringify(value));
    return [{ field, reason: edited.includes(field) ? 'edited' : 'unfit', text }];
  });
}
