import { Column, Entity, PrimaryColumn } from 'typeorm';
import { TimeColumn } from './columns.js';

@Entity('idempotency_keys')
export class IdempotencyKeyRow {
  @PrimaryColumn('bytea') key_hash!: Buffer;
  @Column('bytea') input_hash!: Buffer;
  /** The id for what the call creates. */
  @Column('uuid') resource_id!: string;
  /** The replica that is acting on the call keeps this in the future. */
  @TimeColumn({ nullable: true }) leased_until!: string | null;
  @Column('text', { nullable: true }) sealed_reply!: string | null;
  @TimeColumn() created_at!: string;
}
