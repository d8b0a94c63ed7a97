/**
 * Text steers an agent, so a run is given only the text for which someone who may run its agent vouches. A person vouches
 * for what they write, for what a run writes on their behalf, and for what they accept. Vouching names no agent, and
 * Access is judged when the text is read.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Runners } from '@retinue/contracts';
import { changedFields, type Sql } from '@retinue/store';
import { Any } from 'typeorm';
import type { FieldValue, SupersededRow } from './superseded.entity.js';

/** For each field, these are the people who vouch for its present value. The first of them wrote it. */
export type Vouchers = Record<string, string[]>;

export interface Vouched {
  id: string;
  vouched_by: Vouchers;
}

export const isVouched = (people: string[] | undefined, runners: Runners): boolean =>
  runners === null || runners.some((id) => people?.includes(id));

export interface Given<Fields> {
  /** A field that nobody with Access has ever vouched for is left out. */
  fields: Partial<Fields>;
  /** The run does not get the present value of these fields. */
  withheld: string[];
}

/** Keeps track of who vouches for the fields of one kind of thing. Whoever changes a thing must hold its lock. */
export class Vouching<Subject, Fields extends Record<string, FieldValue>> {
  constructor(
    private readonly entity: new () => SupersededRow,
    readonly fieldsOf: (subject: Subject) => Fields,
  ) {}

  /** Returns the vouchers of a thing that this person has just made. */
  made(subject: Subject, personId: string): Vouchers {
    return Object.fromEntries(Object.keys(this.fieldsOf(subject)).map((field) => [field, [personId]]));
  }

  changedFields(before: Subject, after: Subject): string[] {
    return changedFields(this.fieldsOf(before), this.fieldsOf(after));
  }

  /** Returns the vouchers after an edit, and keeps the replaced values for the people who vouched for them. */
  async edited({ manager }: Sql, before: Subject & Vouched, after: Subject, personId: string): Promise<Vouchers> {
    const replaced = this.fieldsOf(before);
    const changed = this.changedFields(before, after);
    const rows = changed.flatMap((field) =>
      (before.vouched_by[field] ?? [])
        .filter((person_id) => person_id !== personId)
        .map((person_id) => ({
          subject_id: before.id,
          field,
          person_id,
          value: replaced[field] ?? null,
          superseded_at: () => 'clock_timestamp()',
        })),
    );
    if (rows.length > 0) await manager.upsert(this.entity, rows, ['subject_id', 'field', 'person_id']);
    return { ...before.vouched_by, ...Object.fromEntries(changed.map((field) => [field, [personId]])) };
  }

  /** Returns the vouchers after a person has accepted some fields, or all of them. */
  accepted(subject: Subject & Vouched, personId: string, fields = Object.keys(this.fieldsOf(subject))): Vouchers {
    const { vouched_by } = subject;
    const joined = (field: string): string[] => [...new Set([...(vouched_by[field] ?? []), personId])];
    return { ...vouched_by, ...Object.fromEntries(fields.map((field) => [field, joined(field)])) };
  }

  /** Gives each field as it last was when one of the runners vouched for it. Usually that is now, and nothing is read. */
  async givenOf({ manager }: Sql, subjects: (Subject & Vouched)[], runners: Runners): Promise<Given<Fields>[]> {
    const unvouchedIn = (subject: Subject & Vouched): string[] =>
      Object.keys(this.fieldsOf(subject)).filter((field) => !isVouched(subject.vouched_by[field], runners));
    const ids = subjects.filter((subject) => unvouchedIn(subject).length > 0).map(({ id }) => id);
    const earlier =
      ids.length === 0
        ? []
        : await manager
            .createQueryBuilder(this.entity, 'earlier')
            .distinctOn(['earlier.subject_id', 'earlier.field'])
            .where({ subject_id: Any(ids), person_id: Any(runners ?? []) })
            .orderBy({ 'earlier.subject_id': 'ASC', 'earlier.field': 'ASC', 'earlier.superseded_at': 'DESC' })
            .getMany();
    const lastVouched = new Map(earlier.map(({ subject_id, field, value }) => [subject_id + field, value]));

    return subjects.map((subject) => {
      const present = this.fieldsOf(subject);
      const unvouched = unvouchedIn(subject);
      const fallbacks = Object.fromEntries(unvouched.map((field) => [field, lastVouched.get(subject.id + field)]));
      return {
        fields: { ...present, ...fallbacks },
        // An empty text says no more than a missing one.
        withheld: unvouched.filter((field) => !isDeepStrictEqual(fallbacks[field] || null, present[field] || null)),
      };
    });
  }
}
