import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A row stands for an agent whose parts are being written to other services, and goes when the agent's own row is committed. */
@Entity('creations')
export class CreationRow {
  @PrimaryColumn('uuid') agent_id!: string;
  @Column('boolean') abandoned!: boolean;
  @TimeColumn() started_at!: string;
}
