import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  diffSkillRevisions,
  listSkillRevisions,
  rollBackSkill,
  type InputOf,
  type Json,
  type JsonObject,
  type Member,
} from '@retinue/contracts';
import { SKILL_FILE } from '@retinue/formats';
import { Store } from '@retinue/store';
import { isText, readBlob, readBlobs } from './blobs.js';
import { isFileField, keptFiles, skillHistory, type KeptFile } from './skill-history.js';
import { filesOf, INLINE_TEXT_BYTES, SkillStore } from './skill-store.js';

/** Whoever may change a skill may see and restore its earlier files. */
@Controller()
export class SkillRevisionsController {
  constructor(
    private readonly store: Store,
    private readonly skillStore: SkillStore,
  ) {}

  @Handles(listSkillRevisions)
  async list(input: InputOf<typeof listSkillRevisions>, actor: Member) {
    return skillHistory.list(this.store, await this.find(input.skill_id, actor), input);
  }

  /** A file is shown as its text. One that is binary, is past the reply's size or differs only in its mode is described. */
  @Handles(diffSkillRevisions)
  async diff(input: InputOf<typeof diffSkillRevisions>, actor: Member) {
    const diff = await skillHistory.diff(this.store, await this.find(input.skill_id, actor), input);
    let budget = INLINE_TEXT_BYTES;
    const show = async (file: KeptFile | null, other: KeptFile | null): Promise<Json> => {
      if (!file) return null;
      const content = (await readBlob(this.store, file.hash))!;
      if (file.hash === other?.hash || content.length > budget || !isText(content))
        return { ...file, size: content.length };
      budget -= content.length;
      return content.toString();
    };
    for (const change of diff.changes.filter(({ field }) => isFileField(field))) {
      const [before, after] = [change.before as KeptFile | null, change.after as KeptFile | null];
      change.before = await show(before, after);
      change.after = await show(after, before);
    }
    return diff;
  }

  @Handles(rollBackSkill)
  async rollBack({ skill_id, revision, base_revision }: InputOf<typeof rollBackSkill>, actor: Member) {
    const texts = await skillHistory.textsAt(this.store, await this.find(skill_id, actor), revision);
    const kept = keptFiles(texts);
    const blobs = await readBlobs(
      this.store,
      kept.map(({ hash }) => hash),
    );
    const files = kept.map(({ path, hash, executable }) => ({ path, executable, content: blobs.get(hash)! }));
    const changes = {
      description: texts.description,
      config: texts.config as JsonObject,
      content: files.find(({ path }) => path === SKILL_FILE)!.content.toString(),
      files: files.filter(({ path }) => path !== SKILL_FILE),
    };
    return this.skillStore.view(await this.skillStore.update(skill_id, actor, () => changes, base_revision));
  }

  private async find(id: string, actor: Member) {
    return { ...(await this.skillStore.getEditable(id, actor)), files: await filesOf(this.store, id) };
  }
}
