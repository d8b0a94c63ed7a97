import { Integration } from '@retinue/contracts';
import { SealedColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Connection, SignIn } from './connection.js';

export const CONNECTION = new SealedColumn<Connection>('integrations', 'id', 'sealed_connection');
export const SIGN_IN = new SealedColumn<SignIn>('integrations', 'id', 'sealed_sign_in');

@Entity('integrations')
export class IntegrationRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('uuid') agent_id!: string;
  @Column('text') name!: string;
  @Column('text', { nullable: true }) service!: string | null;
  @Column('text') host!: string;
  @Column('text') transport!: string;
  @Column('text') method!: Integration['method'];
  @Column('text') status!: Integration['status'];
  @Column('boolean') enabled!: boolean;
  @Column('uuid') connected_by!: string;
  @Column('text') sealed_connection!: string;
  /** The version counts changes of credentials, and so tells whether someone else has dealt with the ones that failed. */
  @Column('integer') version!: number;
  /** One caller has the lease to renew the token until this time. */
  @TimeColumn({ nullable: true }) renewing_until!: string | null;
  /** This and the next two describe an OAuth sign-in that has begun. */
  @Column('bytea', { nullable: true }) state_hash!: Buffer | null;
  @Column('text', { nullable: true }) sealed_sign_in!: string | null;
  @TimeColumn({ nullable: true }) sign_in_expires_at!: string | null;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}
