import type { JsonObject, RunMessage } from '@retinue/contracts';

/** Tools name their inputs differently. These are the names in common use. */
export const SUBJECT_KEYS = [
  'command',
  'cmd',
  'file_path',
  'filePath',
  'path',
  'pattern',
  'query',
  'url',
  'description',
];
export const BEFORE_KEYS = ['old_string', 'oldString', 'old_str', 'oldText', 'old_text'];
export const AFTER_KEYS = ['new_string', 'newString', 'new_str', 'newText', 'new_text'];

export const firstText = (input: JsonObject, keys: string[]) =>
  keys.map((key) => input[key]).find((value) => typeof value === 'string');

export const subjectOf = ({ input = {} }: RunMessage): string =>
  (firstText(input, SUBJECT_KEYS) ?? firstText(input, Object.keys(input)) ?? '').slice(0, 300);
