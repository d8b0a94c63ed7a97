import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

export type FieldValue = string | object | null;

/** A row holds the last value of a field that one person vouched for, once an edit has replaced it. */
export abstract class SupersededRow {
  @PrimaryColumn('uuid') subject_id!: string;
  @PrimaryColumn('text') field!: string;
  @PrimaryColumn('uuid') person_id!: string;
  @Column('jsonb', { nullable: true }) value!: FieldValue;
  @TimeColumn() superseded_at!: string;
}

@Entity('superseded_issue_fields')
export class SupersededIssueFieldRow extends SupersededRow {}

@Entity('superseded_squad_fields')
export class SupersededSquadFieldRow extends SupersededRow {}
