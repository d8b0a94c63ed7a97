import type { DraftFields } from '@retinue/contracts';
import { EarlierTextRow } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Choices, DraftField } from './merge.js';

/** A draft has the id of its chat with the Agent Builder, and that chat's lock guards it. */
@Entity('drafts')
export class DraftRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') runtime_id!: string;
  @Column('text') provider!: string;
  /** This number grows with each move to another runtime. */
  @Column('integer') placement!: number;
  @Column('jsonb') draft!: DraftFields;
  @Column('integer') revision!: number;
  /** The person has edited these fields since their last message. */
  @Column('text', { array: true }) edited!: DraftField[];
  /** The last message gave the Builder these to choose from. */
  @Column('jsonb', { nullable: true }) choices!: Choices | null;
  /** This is the draft as the last message showed it to the Builder. */
  @Column('jsonb', { nullable: true }) shown!: DraftFields | null;
}

@Entity('draft_revisions')
export class DraftRevisionRow extends EarlierTextRow {}
