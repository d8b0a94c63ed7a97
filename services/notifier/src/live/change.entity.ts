import type { ChangeType } from '@retinue/contracts';
import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Only the latest change to each thing is kept. */
@Entity('changes')
export class ChangeRow {
  @PrimaryColumn('uuid') workspace_id!: string;
  @PrimaryColumn('bigint') position!: string;
  @Column('text') type!: ChangeType;
  @Column('uuid', { nullable: true }) id!: string | null;
  @Column('uuid', { nullable: true }) issue_id!: string | null;
  @Column('uuid', { nullable: true }) chat_id!: string | null;
  @Column('uuid', { nullable: true }) agent_id!: string | null;
  /** Without readers, every member may hear of the change. */
  @Column('uuid', { array: true, nullable: true }) readers!: string[] | null;
  @Column('boolean', { nullable: true }) admins_too!: boolean | null;
  @TimeColumn() created_at!: string;
}
