import type { MachineReason, McpServerConfig } from '@retinue/contracts';
import { PositionColumn, SealedColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

export const LIBRARY_CONFIG = new SealedColumn<McpServerConfig>('library_servers', 'id', 'sealed_config');

@Entity('library_servers')
export class LibraryServerRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') name!: string;
  @Column('text') transport!: string;
  @Column('text') sealed_config!: string;
  /** A server with no reason to go to the machine is brokered. */
  @Column('text', { nullable: true }) machine_reason!: MachineReason | null;
  @Column('boolean') holds_credentials!: boolean;
  @Column('boolean') open_to_all!: boolean;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}
