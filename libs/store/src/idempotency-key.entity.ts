import { Column, Entity, PrimaryColumn } from 'typeorm';
import { TimeColumn } from './columns.js';

@Entity('idempotency_keys')
export class IdempotencyKeyRow {
  @PrimaryColumn('bytea') key_hash!: Buffer;
  @Column('bytea') input_hash!: Buffer;
  /** The id of what the first call with this key created. */
  @Column('uuid') resource_id!: string;
  @TimeColumn() created_at!: string;
}
