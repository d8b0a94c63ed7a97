import { Injectable, type OnModuleInit } from '@nestjs/common';
import { causedBy, manages, nameKey, RetinueError, type JsonObject, type Member, type Skill } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { assertSkillFits, type SkillBundle, type SkillFile } from '@retinue/formats';
import { insertIfNew, Store, violates, type Sql, type Transaction } from '@retinue/store';
import { Any, Not } from 'typeorm';
import { isText, putBlob, putBlobs, readBlob, readBlobs, type Manifest } from './blobs.js';
import { SkillFileRow } from './skill-file.entity.js';
import { skillHistory } from './skill-history.js';
import { SkillRow } from './skill.entity.js';
import { collectUnusedBlobs } from './skills.queries.js';

/** When `files` is given, it replaces all of the skill's files. */
export type SkillChanges = Partial<SkillBundle> & { source_url?: string | null };

export const INLINE_TEXT_BYTES = 2 * 1024 * 1024;

export const skillNotFound = (): RetinueError =>
  new RetinueError('skill_not_found', 'This workspace has no such skill.');

export const skillNameTaken = (name: string): RetinueError =>
  new RetinueError('skill_name_taken', `This workspace already has a skill named "${name}".`);

/** A URL's query may be a signature, and every member reads skills. */
export const summaryOf = (skill: SkillRow) => ({
  ...skill,
  config: skill.config as JsonObject,
  source_url: skill.source_url?.replace(/[?#].*/s, '') ?? null,
});

export const filesOf = ({ manager }: Sql, skill_id: string): Promise<SkillFileRow[]> =>
  manager.find(SkillFileRow, { where: { skill_id }, order: { path: 'ASC' } });

/** A file that is put again at its path keeps its id. */
export async function putFiles(transaction: Transaction, skill_id: string, files: SkillFile[]): Promise<void> {
  const hashes = await putBlobs(
    transaction,
    files.map(({ content }) => content),
  );
  const rows = files.map(({ path, content, executable }, index) => ({
    skill_id,
    path,
    executable,
    hash: hashes[index],
    size: content.length,
    is_text: isText(content),
    updated_at: () => 'now()',
  }));
  await transaction.manager.upsert(SkillFileRow, rows, ['skill_id', 'path']);
}

/** Stores skills. Every change ends in a new manifest, and so a new hash. */
@Injectable()
export class SkillStore implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly periodic: PeriodicWork,
  ) {}

  onModuleInit(): void {
    this.periodic.every(3_600_000, 'collect unused skill files', () => this.store.longTransaction(collectUnusedBlobs));
  }

  find(workspace_id: string, by: { id: string } | { name: string }): Promise<SkillRow | null> {
    return this.store.manager.findOneBy(SkillRow, {
      workspace_id,
      ...('id' in by ? by : { name_key: nameKey(by.name) }),
    });
  }

  async get(workspaceId: string, id: string): Promise<SkillRow> {
    return (await this.find(workspaceId, { id })) ?? Promise.reject(skillNotFound());
  }

  async getEditable(id: string, actor: Member): Promise<SkillRow> {
    const skill = await this.get(actor.workspace_id, id);
    if (!manages(actor, skill.created_by))
      throw new RetinueError('forbidden', "Only a skill's creator and admins can change it.");
    return skill;
  }

  async view(skill: SkillRow): Promise<Skill> {
    const files = await filesOf(this.store, skill.id);
    let budget = INLINE_TEXT_BYTES;
    const inline = new Set(files.filter(({ is_text, size }) => is_text && size <= budget && (budget -= size) >= 0));
    const blobs = await readBlobs(this.store, [skill.content_hash, ...[...inline].map(({ hash }) => hash)]);
    return {
      ...summaryOf(skill),
      content: blobs.get(skill.content_hash)!.toString(),
      files: files.map((file) => (inline.has(file) ? { ...file, content: blobs.get(file.hash)!.toString() } : file)),
    };
  }

  /** A repeat under the same id returns the skill that is there. */
  create(id: string, skill: SkillBundle & SkillChanges, actor: Member): Promise<SkillRow> {
    return this.store.transaction(async (transaction) => {
      const { name } = skill;
      const blank = { description: '', config: {}, content_hash: '', hash: '' };
      const isNew = await insertIfNew(transaction, SkillRow, {
        ...blank,
        id,
        workspace_id: actor.workspace_id,
        name,
        name_key: nameKey(name),
        created_by: actor.user_id,
      });
      const row = await transaction.manager.findOneBy(SkillRow, { id });
      if (!row) throw skillNameTaken(name);
      if (!isNew) return row;
      const created = await this.save(transaction, row, skill);
      transaction.emit('skill.created', causedBy(actor), { skill_id: id, name, hash: created.hash });
      return created;
    });
  }

  /** The actor must be allowed to edit the skill. `change` runs with it locked, and may put or delete files. */
  update(
    id: string,
    actor: Member,
    change: (transaction: Transaction, skill: SkillRow) => SkillChanges | Promise<SkillChanges>,
    base_revision?: number,
  ): Promise<SkillRow> {
    return this.store.transaction(async (transaction) => {
      const row = await transaction.manager.findOne(SkillRow, {
        where: { id, workspace_id: actor.workspace_id },
        lock: { mode: 'pessimistic_write' },
      });
      if (!row) throw skillNotFound();
      const before = { ...row, files: await filesOf(transaction, id) };
      const saved = await this.save(transaction, row, await change(transaction, row));
      const revision = await skillHistory.revise(transaction, before, saved, {
        author_id: actor.user_id,
        base_revision,
      });
      await transaction.manager.update(SkillRow, { id }, { revision });
      transaction.emit('skill.updated', causedBy(actor), { skill_id: id, name: saved.name, hash: saved.hash });
      return { ...saved, revision };
    });
  }

  private async save(transaction: Transaction, row: SkillRow, changes: SkillChanges) {
    const {
      name = row.name,
      description = row.description,
      config = row.config,
      source_url = row.source_url,
    } = changes;
    if (changes.files) {
      const paths = changes.files.map(({ path }) => path);
      await transaction.manager.delete(SkillFileRow, { skill_id: row.id, path: Not(Any(paths)) });
      await putFiles(transaction, row.id, changes.files);
    }
    const files = await filesOf(transaction, row.id);
    const content = changes.content ?? (await readBlob(transaction, row.content_hash))!.toString();
    assertSkillFits(content, files, 'skill');

    const contentHash =
      changes.content === undefined ? row.content_hash : await putBlob(transaction, Buffer.from(content));
    const manifest: Manifest = {
      name,
      description,
      files: [
        { path: 'SKILL.md', hash: contentHash, executable: false },
        ...files.map(({ path, hash, executable }) => ({ path, hash, executable })),
      ],
    };
    const hash = await putBlob(transaction, Buffer.from(JSON.stringify(manifest)));
    const columns = { name, name_key: nameKey(name), description, config, source_url, content_hash: contentHash, hash };
    await transaction.manager
      .update(SkillRow, { id: row.id }, { ...columns, updated_at: () => 'now()' })
      .catch((error: unknown) => Promise.reject(violates(error, 'skill_name') ? skillNameTaken(name) : error));
    return { ...(await transaction.manager.findOneByOrFail(SkillRow, { id: row.id })), files };
  }
}
