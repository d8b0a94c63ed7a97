import { SKILL_FILE } from '@retinue/formats';
import { TextHistory, type Texts } from '@retinue/store';
import type { SkillFileRow } from './skill-file.entity.js';
import { SkillRevisionRow, type SkillRow } from './skill.entity.js';

/** A revision names a file's content by its hash. Such a blob is not collected while the revision exists. */
export type KeptFile = Pick<SkillFileRow, 'hash' | 'executable'>;

/** Each file is a field of its own, named by its path after this. */
const FILE_FIELD = 'files/';

export const isFileField = (field: string): boolean => field.startsWith(FILE_FIELD);

interface SkillTexts extends Texts {
  description: string;
  config: object;
}

/** Lists the files of a revision, SKILL.md among them. */
export const keptFiles = (texts: SkillTexts): (KeptFile & { path: string })[] =>
  Object.entries(texts)
    .filter(([field, file]) => isFileField(field) && file)
    .map(([field, file]) => ({ ...(file as KeptFile), path: field.slice(FILE_FIELD.length) }));

export const skillHistory = new TextHistory({
  noun: 'skill',
  entity: SkillRevisionRow,
  textsOf: ({ description, config, content_hash, files }: SkillRow & { files: SkillFileRow[] }): SkillTexts => ({
    description,
    config,
    ...Object.fromEntries(
      [{ path: SKILL_FILE, hash: content_hash, executable: false }, ...files].map(({ path, hash, executable }) => [
        FILE_FIELD + path,
        { hash, executable } satisfies KeptFile,
      ]),
    ),
  }),
  creatorOf: ({ created_by }) => created_by,
});
