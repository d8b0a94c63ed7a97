import type { Role } from '@retinue/contracts';
import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, JoinColumn, ManyToOne, PrimaryColumn } from 'typeorm';
import { UserRow } from '../people/user.entity.js';
import { WorkspaceRow } from './workspace.entity.js';

@Entity('members')
export class MemberRow {
  @PrimaryColumn('uuid') workspace_id!: string;
  @PrimaryColumn('uuid') user_id!: string;
  @PositionColumn() position!: string;
  @Column('text') role!: Role;
  /** While the operator's rules decide the role, `role_before_rules` keeps the one that the member had without them. */
  @Column('boolean') by_rules!: boolean;
  @Column('text', { nullable: true }) role_before_rules!: Role | null;
  @TimeColumn() created_at!: string;

  @ManyToOne(() => UserRow) @JoinColumn({ name: 'user_id' }) user?: UserRow;
  @ManyToOne(() => WorkspaceRow) @JoinColumn({ name: 'workspace_id' }) workspace?: WorkspaceRow;
}
