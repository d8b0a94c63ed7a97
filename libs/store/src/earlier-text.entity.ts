import { Column, PrimaryColumn } from 'typeorm';
import { TimeColumn } from './columns.js';

/**
 * A row holds what one revision replaced in one field, so a thing that is never edited has none. Each kind of thing
 * extends this for a table of its own, whose rows go when their thing does.
 */
export abstract class EarlierTextRow {
  @PrimaryColumn('uuid') subject_id!: string;
  @PrimaryColumn('integer') revision!: number;
  @PrimaryColumn('text') field!: string;
  /** This is null if the field, such as a skill's file, did not exist. */
  @Column('jsonb', { nullable: true }) replaced!: string | object | null;
  @Column('uuid', { nullable: true }) author_id!: string | null;
  @TimeColumn() created_at!: string;
}
