import { Controller } from '@nestjs/common';
import { Handles, type WithFile } from '@retinue/bus';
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
import { SkillFileRow } from './skill-file.entity.js';
import { putFiles, SkillStore } from './skill-store.js';

const fileNotFound = (): RetinueError => new RetinueError('file_not_found', 'The skill has no such file.');

@Controller()
export class SkillFilesController {
  constructor(
    private readonly store: Store,
    private readonly skillStore: SkillStore,
  ) {}

  @Handles(putSkillFile)
  async put({ skill_id, content: text, data, ...input }: WithFile<PutSkillFile, 'data'>, actor: Member) {
    await this.skillStore.getEditable(skill_id, actor);
    if ((text === undefined) === (data === undefined))
      throw RetinueError.invalid('content', 'or data is required, and not both');
    const path = skillPath(input.path, 'path');
    const content = text === undefined ? await data!.bytes() : Buffer.from(text);
    let file!: SkillFileRow;
    await this.skillStore.update(skill_id, actor, async (transaction) => {
      const existing = await transaction.manager.findOneBy(SkillFileRow, { skill_id, path });
      const executable = input.executable ?? existing?.executable ?? false;
      await putFiles(transaction, skill_id, [{ path, content, executable }]);
      file = await transaction.manager.findOneByOrFail(SkillFileRow, { skill_id, path });
      return {};
    });
    return file;
  }

  @Handles(getSkillFile)
  async download({ workspace_id, skill_id, file_id }: SkillFileRef) {
    await this.skillStore.get(workspace_id, skill_id);
    const file = await this.store.manager.findOneBy(SkillFileRow, { id: file_id, skill_id });
    if (!file) throw fileNotFound();
    return {
      media_type: 'application/octet-stream',
      content: (await readBlob(this.store, file.hash))!,
    };
  }

  @Handles(deleteSkillFile)
  async delete({ skill_id, file_id }: SkillFileRef, actor: Member) {
    await this.skillStore.getEditable(skill_id, actor);
    let file!: SkillFileRow;
    await this.skillStore.update(skill_id, actor, async ({ manager }) => {
      file =
        (await manager.findOneBy(SkillFileRow, { id: file_id, skill_id })) ?? (await Promise.reject(fileNotFound()));
      await manager.delete(SkillFileRow, { id: file_id });
      return {};
    });
    return file;
  }
}
