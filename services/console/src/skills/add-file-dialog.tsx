import type { Skill, SkillFile } from '@retinue/contracts';
import { hasCode } from '@retinue/contracts/errors';
import { useState } from 'react';
import { api } from '../api';
import { base64Of, confirmed, Field, FormDialog, Input, useSubmit, words, type Confirmation } from '../kit';
import { t } from './text';

export const replacing = (path: string): Confirmation => ({
  title: t.replaceTitle(path),
  body: t.keptInHistory,
  action: t.replace,
});

/** A browser gives only an upload's name. It most likely replaces the skill's one file of that name, in whichever folder. */
function likelyPath({ files }: Skill, { name }: File): string {
  const namesakes = files.filter(({ path }) => path.split('/').at(-1) === name);
  return namesakes.length === 1 ? namesakes[0]!.path : name;
}

interface AddFileProps {
  skill: Skill;
  /** Without an upload, the new file is empty. */
  upload?: File;
  onAdded: (file: SkillFile) => unknown;
  onClose: () => void;
}

/** Only the server knows every spelling of a path, so it is the one that says when a path is taken. */
export function AddFileDialog({ skill, upload, onAdded, onClose }: AddFileProps) {
  const [path, setPath] = useState(upload ? likelyPath(skill, upload) : '');
  async function put(): Promise<SkillFile> {
    const file = { skill_id: skill.id, path, ...(upload ? { data: await base64Of(upload, 8) } : { content: '' }) };
    try {
      return await api.putSkillFile({ ...file, only_new: true });
    } catch (error) {
      if (!upload || !hasCode(error, 'file_exists') || !(await confirmed(replacing(path)))) throw error;
      return api.putSkillFile(file);
    }
  }
  const add = useSubmit(put, (file) => {
    onClose();
    return onAdded(file);
  });
  return (
    <FormDialog
      title={upload ? t.uploadNamed(upload.name) : t.newFile}
      onClose={onClose}
      action={add}
      onSubmit={add.mutate}
      submitLabel={upload ? t.upload : words.create}
    >
      <Field label={t.path} name="path">
        <Input mono required placeholder="references/notes.md" value={path} onChange={setPath} />
      </Field>
    </FormDialog>
  );
}
