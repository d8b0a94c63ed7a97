import type { ActorType, JsonObject } from '@retinue/contracts';
import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('records')
export class RecordRow {
  @PrimaryColumn('uuid') workspace_id!: string;
  @PrimaryColumn('bigint') seq!: string;
  /** A record has the id of its event. */
  @Column('uuid') id!: string;
  @Column('text') action!: string;
  @Column('text') actor_type!: ActorType;
  @Column('uuid', { nullable: true }) actor_id!: string | null;
  @Column('uuid', { nullable: true }) run_id!: string | null;
  @Column('uuid', { nullable: true }) originator_id!: string | null;
  @Column('uuid', { nullable: true }) agent_id!: string | null;
  /** `json` keeps the text that was hashed, which `jsonb` would reorder. */
  @Column('json') details!: JsonObject;
  @TimeColumn() created_at!: string;
  @Column('text') hash!: string;
}
