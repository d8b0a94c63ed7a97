import { EarlierTextRow, PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Vouchers } from '../vouching/vouching.js';

@Entity('squads')
export class SquadRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') name!: string;
  @Column('text') description!: string;
  @Column('text') instructions!: string;
  @Column('text') avatar_url!: string;
  @Column('uuid') leader_id!: string;
  @Column('uuid') creator_id!: string;
  @Column('jsonb') vouched_by!: Vouchers;
  @Column('integer') revision!: number;
  @TimeColumn({ nullable: true }) archived_at!: string | null;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}

@Entity('squad_members')
export class SquadMemberRow {
  @PrimaryColumn('uuid') squad_id!: string;
  @PrimaryColumn('uuid') member_id!: string;
  @PositionColumn() position!: string;
  @Column('text') member_type!: 'agent' | 'member';
  @Column('text') role!: string;
}

@Entity('squad_revisions')
export class SquadRevisionRow extends EarlierTextRow {}
