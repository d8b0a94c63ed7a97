import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Changes } from './settings.js';

@Entity('revisions')
export class RevisionRow {
  @PrimaryColumn('uuid') agent_id!: string;
  @PrimaryColumn('integer') revision!: number;
  /** An older revision lacks the settings that have been added since. */
  @Column('jsonb') settings!: Changes;
  @Column('text', { array: true }) changed!: string[];
  /** The author is null when Retinue made the change. */
  @Column('uuid', { nullable: true }) author_id!: string | null;
  @TimeColumn() created_at!: string;
}
