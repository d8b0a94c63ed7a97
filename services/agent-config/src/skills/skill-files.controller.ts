import { Controller } from '@nestjs/common';
import { Handles, type WithFile } from '@retinue/bus';
import {
  deleteSkillFile,
  getSkillFile,
  putSkillFile,
  RetinueError,
  type DeleteSkillFile,
  type Member,
  type PutSkillFile,
  type SkillFileRef,
} from '@retinue/contracts';
import { quoted, skillPath } from '@retinue/formats';
import { Store, type Transaction } from '@retinue/store';
import { hashOf, readBlob } from './blobs.js';
import { SkillFileRow } from './skill-file.entity.js';
import { putFiles, SkillStore } from './skill-store.js';

const fileNotFound = (): RetinueError => new RetinueError('file_not_found', 'The skill has no such file.');

const fileExists = (path: string): RetinueError =>
  new RetinueError('file_exists', `The skill already has the file ${quoted(path)}.`);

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
    const put = async (transaction: Transaction) => {
      const existing = await transaction.manager.findOneBy(SkillFileRow, { skill_id, path });
      // The same content means that this request is a repeat, and replaces nothing.
      if (input.only_new && existing && existing.hash !== hashOf(content)) throw fileExists(path);
      const executable = input.executable ?? existing?.executable ?? false;
      await putFiles(transaction, skill_id, [{ path, content, executable }]);
      file = await transaction.manager.findOneByOrFail(SkillFileRow, { skill_id, path });
      return {};
    };
    const { revision } = await this.skillStore.update(skill_id, actor, put, input.base_revision);
    return { ...file, revision };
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
  async delete({ skill_id, file_id, base_revision }: DeleteSkillFile, actor: Member) {
    await this.skillStore.getEditable(skill_id, actor);
    let file!: SkillFileRow;
    const remove = async ({ manager }: Transaction) => {
      file =
        (await manager.findOneBy(SkillFileRow, { id: file_id, skill_id })) ?? (await Promise.reject(fileNotFound()));
      await manager.delete(SkillFileRow, { id: file_id });
      return {};
    };
    const { revision } = await this.skillStore.update(skill_id, actor, remove, base_revision);
    return { ...file, revision };
  }
}
