import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('messages')
export class MessageRow {
  @PrimaryColumn('uuid') task_id!: string;
  @PrimaryColumn('integer') seq!: number;
  /** The body is JSON, kept as text because it is nearly always read whole. */
  @Column('text') body!: string;
  @TimeColumn() created_at!: string;
}
