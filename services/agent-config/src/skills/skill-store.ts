import { isUtf8 } from 'node:buffer';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import {
  causedBy,
  manages,
  nameKey,
  RetinueError,
  type Member,
  type Skill,
  type SkillFile as SkillFileView,
  type SkillSummary,
} from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { assertSkillFits, type SkillBundle, type SkillFile } from '@retinue/formats';
import { Store, violates, type Sql, type Transaction } from '@retinue/store';
import { skillNotFound } from './bindings.js';
import { collectUnusedBlobs, putBlob, readBlob, readBlobs, type Manifest } from './blobs.js';

export type SkillRow = SkillSummary & { position: string; content_hash: string };
export type FileRow = SkillFileView & { hash: string; is_text: boolean };

/** What to store. `files` replaces them all. */
export type SkillChanges = Partial<SkillBundle> & { source_url?: string | null };

const INLINE_TEXT_BYTES = 2 * 1024 * 1024;

export const skillNameTaken = (name: string): RetinueError =>
  new RetinueError('skill_name_taken', `This workspace already has a skill named "${name}".`);

/** A URL's query may be a signature, and every member reads skills. */
export const summaryOf = <Row extends SkillRow>(skill: Row): Row => ({
  ...skill,
  source_url: skill.source_url?.replace(/[?#].*/s, '') ?? null,
});

export const filesOf = (sql: Sql, skillId: string): Promise<FileRow[]> =>
  sql.query('SELECT * FROM skill_files WHERE skill_id = $1 ORDER BY path', [skillId]);

/** A file that is put again at its path keeps its id. */
export async function putFile(
  transaction: Transaction,
  skillId: string,
  { path, content, executable }: SkillFile,
): Promise<FileRow> {
  const [file] = await transaction.query<FileRow>(
    `INSERT INTO skill_files (skill_id, path, hash, size, is_text, executable) VALUES ($1, $2, $3, $4, $5, $6)
     ON CONFLICT (skill_id, path) DO UPDATE SET hash = $3, size = $4, is_text = $5, executable = $6, updated_at = now() RETURNING *`,
    [
      skillId,
      path,
      await putBlob(transaction, content),
      content.length,
      isUtf8(content) && !content.includes(0),
      executable,
    ],
  );
  return file!;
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

  async find(workspaceId: string, by: { id: string } | { name: string }): Promise<SkillRow | undefined> {
    const [skill] = await ('id' in by
      ? this.store.query<SkillRow>('SELECT * FROM skills WHERE workspace_id = $1 AND id = $2', [workspaceId, by.id])
      : this.store.query<SkillRow>('SELECT * FROM skills WHERE workspace_id = $1 AND name_key = $2', [
          workspaceId,
          nameKey(by.name),
        ]));
    return skill;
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
      const [row] = await transaction.query<SkillRow>(
        `INSERT INTO skills (id, workspace_id, name, name_key, created_by, description, config, content_hash, hash)
         VALUES ($1, $2, $3, $4, $5, '', '{}', '', '') ON CONFLICT DO NOTHING RETURNING *`,
        [id, actor.workspace_id, skill.name, nameKey(skill.name), actor.user_id],
      );
      if (row) return this.save(transaction, row, skill, actor, 'skill.created');
      const [existing] = await transaction.query<SkillRow>('SELECT * FROM skills WHERE id = $1', [id]);
      return existing ?? Promise.reject(skillNameTaken(skill.name));
    });
  }

  /** For someone who may edit the skill. `change` runs with it locked, and may put or delete files. */
  update(
    id: string,
    actor: Member,
    change: (transaction: Transaction) => SkillChanges | Promise<SkillChanges>,
  ): Promise<SkillRow> {
    return this.store.transaction(async (transaction) => {
      const [row] = await transaction.query<SkillRow>(
        'SELECT * FROM skills WHERE id = $1 AND workspace_id = $2 FOR UPDATE',
        [id, actor.workspace_id],
      );
      if (!row) throw skillNotFound();
      return this.save(transaction, row, await change(transaction), actor, 'skill.updated');
    });
  }

  private async save(
    transaction: Transaction,
    row: SkillRow,
    changes: SkillChanges,
    actor: Member,
    event: 'skill.created' | 'skill.updated',
  ) {
    const {
      name = row.name,
      description = row.description,
      config = row.config,
      source_url = row.source_url,
    } = changes;
    if (changes.files) {
      await transaction.query('DELETE FROM skill_files WHERE skill_id = $1 AND path <> ALL($2)', [
        row.id,
        changes.files.map(({ path }) => path),
      ]);
      await Promise.all(changes.files.map((file) => putFile(transaction, row.id, file)));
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
    const [saved] = await transaction
      .query<SkillRow>(
        `UPDATE skills SET name = $2, name_key = $3, description = $4, config = $5, source_url = $6, content_hash = $7, hash = $8,
           updated_at = now() WHERE id = $1 RETURNING *`,
        [row.id, name, nameKey(name), description, config, source_url, contentHash, hash],
      )
      .catch((error: unknown) => Promise.reject(violates(error, 'skill_name') ? skillNameTaken(name) : error));
    transaction.emit(event, causedBy(actor), { skill_id: row.id, name, hash });
    return saved!;
  }
}
