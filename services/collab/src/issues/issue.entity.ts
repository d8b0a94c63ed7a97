import type { AssigneeType, IssueStatus, Priority } from '@retinue/contracts';
import { EarlierTextRow, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Vouchers } from '../vouching/vouching.js';

@Entity('issues')
export class IssueRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('integer') number!: number;
  @Column('text') title!: string;
  @Column('text') description!: string;
  @Column('text') status!: IssueStatus;
  @Column('text') priority!: Priority;
  @Column('text', { nullable: true }) assignee_type!: AssigneeType | null;
  @Column('uuid', { nullable: true }) assignee_id!: string | null;
  @Column('text') creator_type!: 'member' | 'agent';
  @Column('uuid') creator_id!: string;
  @Column('uuid', { nullable: true }) parent_issue_id!: string | null;
  @Column('uuid', { nullable: true }) repository_id!: string | null;
  @Column('text', { nullable: true }) repository_ref!: string | null;
  /** The clock ticks under the row's lock with each comment and edit, so it orders them as they were committed. */
  @Column('integer') clock!: number;
  /** This is the clock's value when the description last changed or was accepted. */
  @Column('integer') description_clock!: number;
  /** Each agent that was made to start again has a value here that sets its conversation apart from the earlier ones. */
  @Column('jsonb') restarts!: Record<string, string>;
  @Column('jsonb') vouched_by!: Vouchers;
  @Column('integer') revision!: number;
  @TimeColumn({ nullable: true }) closed_at!: string | null;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}

/** A row holds the number of a workspace's latest issue. */
@Entity('issue_numbers')
export class IssueNumberRow {
  @PrimaryColumn('uuid') workspace_id!: string;
  @Column('integer') last!: number;
}

@Entity('issue_revisions')
export class IssueRevisionRow extends EarlierTextRow {}
