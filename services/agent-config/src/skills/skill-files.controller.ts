import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  deleteSkillFile,
  getSkillFile,
  putSkillFile,
  RetinueError,
  type Member,
  type PutSkillFile,
  type SkillFileRef,
} from '@retinue/contracts';
import { skillPath } from '@retinue/formats';
import { Store } from '@retinue/store';
import { readBlob } from './blobs.js';
import { filesOf, putFile, SkillStore, type FileRow } from './skill-store.js';

const fileNotFound = (): RetinueError => new RetinueError('file_not_found', 'The skill has no such file.');

@Controller()
export class SkillFilesController {
  constructor(
    private readonly store: Store,
    private readonly skillStore: SkillStore,
  ) {}

  @Handles(putSkillFile)
  async put({ skill_id, content: text, data, ...input }: PutSkillFile, actor: Member) {
    await this.skillStore.getEditable(skill_id, actor);
    if ((text === undefined) === (data === undefined))
      throw RetinueError.invalid('content', 'or data is required, and not both');
    const path = skillPath(input.path, 'path');
    const content = text === undefined ? Buffer.from(data!, 'base64') : Buffer.from(text);
    let file!: FileRow;
    await this.skillStore.update(skill_id, actor, async (transaction) => {
      const existing = (await filesOf(transaction, skill_id)).find((candidate) => candidate.path === path);
      file = await putFile(transaction, skill_id, {
        path,
        content,
        executable: input.executable ?? existing?.executable ?? false,
      });
      return {};
    });
    return file;
  }

  @Handles(getSkillFile)
  async download({ workspace_id, skill_id, file_id }: SkillFileRef) {
    await this.skillStore.get(workspace_id, skill_id);
    const file = (await filesOf(this.store, skill_id)).find(({ id }) => id === file_id);
    if (!file) throw fileNotFound();
    return {
      media_type: 'application/octet-stream',
      content: (await readBlob(this.store, file.hash))!.toString('base64'),
    };
  }

  @Handles(deleteSkillFile)
  async delete({ skill_id, file_id }: SkillFileRef, actor: Member) {
    await this.skillStore.getEditable(skill_id, actor);
    let file: FileRow | undefined;
    await this.skillStore.update(skill_id, actor, async (transaction) => {
      [file] = await transaction.query<FileRow>('DELETE FROM skill_files WHERE id = $1 AND skill_id = $2 RETURNING *', [
        file_id,
        skill_id,
      ]);
      if (!file) throw fileNotFound();
      return {};
    });
    return file!;
  }
}
