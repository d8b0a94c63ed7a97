import type { Network } from '@retinue/contracts';
import { EarlierTextRow, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A deleted workspace keeps its row, with no members, so that its slug never means another. */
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
  @Column('integer') revision!: number;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}

@Entity('workspace_revisions')
export class WorkspaceRevisionRow extends EarlierTextRow {}
