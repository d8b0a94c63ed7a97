import type { ActorType } from '@retinue/contracts';
import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('records')
export class AuditRow {
  @PrimaryColumn('uuid') workspace_id!: string;
  @PrimaryColumn('bigint') seq!: string;
  @Column('uuid') id!: string;
  @Column('text') action!: string;
  @Column('text') actor_type!: ActorType;
  @Column('uuid') actor_id!: string | null;
  @Column('uuid') run_id!: string | null;
  @Column('uuid') originator_id!: string | null;
  @Column('uuid') agent_id!: string | null;
  @Column('json') details!: object;
  @TimeColumn() created_at!: string;
  @Column('text') hash!: string;
}
