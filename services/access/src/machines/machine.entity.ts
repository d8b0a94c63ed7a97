import type { RuntimeMode } from '@retinue/contracts';
import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('machines')
export class MachineRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') owner_id!: string;
  /** A daemon's id is unique in its namespace, which is its owner's id or, for a cloud machine, its workspace's. */
  @Column('uuid') namespace!: string;
  @Column('text') daemon_id!: string;
  @Column('text') mode!: RuntimeMode;
  @Column('text') name!: string;
  /** The key names the machine's NATS user. It is null while the machine is in no workspace. */
  @Column('text', { nullable: true }) public_key!: string | null;
  @TimeColumn() created_at!: string;
}
