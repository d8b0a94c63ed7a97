import { isDeepStrictEqual } from 'node:util';
import {
  DEFAULT_PAGE_SIZE,
  RetinueError,
  revisionStale,
  type DiffText,
  type Json,
  type Page,
  type PagedInWorkspace,
  type TextDiff,
  type TextRevision,
} from '@retinue/contracts';
import { Any, Between, MoreThan } from 'typeorm';
import type { EarlierTextRow } from './earlier-text.entity.js';
import type { Sql, Transaction } from './store.js';

/** These are a thing's texts, by field. A field that is null does not exist. */
export type Texts = Record<string, string | object | null>;

interface Revised {
  id: string;
  revision: number;
  created_at: string;
}

export interface TextEdit {
  author_id: string | null;
  base_revision?: number;
}

interface Kind<Subject, Fields> {
  /** Messages call the thing by this word. */
  noun: string;
  entity: new () => EarlierTextRow;
  textsOf: (subject: Subject) => Fields;
  creatorOf: (subject: Subject) => string | null;
}

export const changedFields = (before: Texts, after: Texts): string[] =>
  Object.keys({ ...before, ...after }).filter(
    (field) => !isDeepStrictEqual(before[field] ?? null, after[field] ?? null),
  );

/** Refuses stale edits to one kind of thing, and keeps the text that edits replace. */
export class TextHistory<Subject extends Revised, Fields extends Texts> {
  constructor(private readonly kind: Kind<Subject, Fields>) {}

  /**
   * Records an edit, and returns the revision that the caller then saves with it. `before` must have been read under
   * the thing's lock. Only the fields that the edit changes can be stale, so edits to different fields are both kept,
   * and an edit that is sent twice is not refused.
   */
  async revise({ manager }: Transaction, before: Subject, after: Subject, edit: TextEdit): Promise<number> {
    const { noun, entity, textsOf } = this.kind;
    const { id: subject_id, revision: current } = before;
    const { author_id, base_revision = current } = edit;
    const replaced = textsOf(before);
    const fields = changedFields(replaced, textsOf(after));
    if (fields.length === 0) return current;

    // A base lies ahead if it was read before a backup was restored.
    if (base_revision > current) throw revisionStale(`The ${noun}`, current);
    if (base_revision < current) {
      const where = { subject_id, revision: MoreThan(base_revision), field: Any(fields) };
      const clash = await manager.findOne(entity, { select: { field: true }, where });
      if (clash) throw revisionStale(`The ${noun}'s ${clash.field}`, current);
    }
    const revision = current + 1;
    await manager.insert(
      entity,
      fields.map((field) => ({ subject_id, revision, field, replaced: replaced[field] ?? null, author_id })),
    );
    return revision;
  }

  /** Revisions are numbered without gaps, so a page is a range of numbers. */
  async list(
    { manager }: Sql,
    subject: Subject,
    { cursor, limit = DEFAULT_PAGE_SIZE }: Pick<PagedInWorkspace, 'cursor' | 'limit'>,
  ): Promise<Page<TextRevision>> {
    const newest = Math.min(subject.revision, Number(cursor ?? Infinity) - 1);
    const oldest = Math.max(1, newest - limit + 1);
    const rows = await manager.find(this.kind.entity, {
      select: { revision: true, field: true, author_id: true, created_at: true },
      where: { subject_id: subject.id, revision: Between(oldest, newest) },
      order: { revision: 'DESC', field: 'ASC' },
    });
    const items: TextRevision[] = [];
    for (const { revision, field, author_id, created_at } of rows) {
      if (items.at(-1)?.revision !== revision) items.push({ revision, changed: [], author_id, created_at });
      items.at(-1)!.changed.push(field);
    }
    if (oldest === 1 && newest >= 1)
      items.push({ revision: 1, changed: [], author_id: this.kind.creatorOf(subject), created_at: subject.created_at });
    return { items, next_cursor: oldest > 1 ? String(oldest) : null };
  }

  /** At a revision, each field held what the next change to it replaced. */
  async textsAt({ manager }: Sql, subject: Subject, revision: number): Promise<Fields> {
    const { noun, entity, textsOf } = this.kind;
    if (revision > subject.revision)
      throw new RetinueError('revision_not_found', `The ${noun} has no revision ${revision}.`);
    const next = await manager
      .createQueryBuilder(entity, 'earlier')
      .distinctOn(['earlier.field'])
      .where({ subject_id: subject.id, revision: MoreThan(revision) })
      .orderBy({ 'earlier.field': 'ASC', 'earlier.revision': 'ASC' })
      .getMany();
    return { ...textsOf(subject), ...Object.fromEntries(next.map(({ field, replaced }) => [field, replaced])) };
  }

  async diff(sql: Sql, subject: Subject, { revision: from, to = subject.revision }: DiffText): Promise<TextDiff> {
    const [before, after] = await Promise.all([this.textsAt(sql, subject, from), this.textsAt(sql, subject, to)]);
    const changes = changedFields(before, after).map((field) => ({
      field,
      before: (before[field] ?? null) as Json,
      after: (after[field] ?? null) as Json,
    }));
    return { from, to, changes };
  }

  /** This is for a thing whose row outlives its deletion. */
  async erase({ manager }: Transaction, subject_id: string): Promise<void> {
    await manager.delete(this.kind.entity, { subject_id });
  }
}
