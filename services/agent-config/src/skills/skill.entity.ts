import { EarlierTextRow, PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('skills')
export class SkillRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') name!: string;
  @Column('text') name_key!: string;
  @Column('text') description!: string;
  @Column('jsonb') config!: object;
  @Column('text', { nullable: true }) source_url!: string | null;
  /** This is the hash of SKILL.md. */
  @Column('text') content_hash!: string;
  /** This is the hash of the manifest, and so names the skill's version. */
  @Column('text') hash!: string;
  @Column('uuid') created_by!: string;
  @Column('integer') revision!: number;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}

@Entity('skill_revisions')
export class SkillRevisionRow extends EarlierTextRow {}
