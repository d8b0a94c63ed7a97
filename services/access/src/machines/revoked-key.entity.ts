import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('revoked_keys')
export class RevokedKeyRow {
  @PrimaryColumn('text') public_key!: string;
  @TimeColumn() revoked_at!: string;
  /** A key is announced once NATS has taken a list that holds it. */
  @Column('boolean') announced!: boolean;
}
