import type { Network, Role } from '@retinue/contracts';
import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('workspaces')
export class WorkspaceRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') name!: string;
  @Column('text') slug!: string;
  @Column('text') issue_prefix!: string;
  @Column('text') description!: string;
  @Column('text') context!: string;
  @Column('integer') max_chain_links!: number;
  @Column('integer') max_chain_runs!: number;
  @Column('text') network!: Network;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}

@Entity('members')
export class MemberRow {
  @PrimaryColumn('uuid') workspace_id!: string;
  @PrimaryColumn('uuid') user_id!: string;
  @PositionColumn() position!: string;
  @Column('text') role!: Role;
  @TimeColumn() created_at!: string;
}
