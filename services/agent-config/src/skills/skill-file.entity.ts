import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('skill_files')
export class SkillFileRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') skill_id!: string;
  @Column('text') path!: string;
  @Column('text') hash!: string;
  @Column('integer') size!: number;
  @Column('boolean') is_text!: boolean;
  @Column('boolean') executable!: boolean;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}
