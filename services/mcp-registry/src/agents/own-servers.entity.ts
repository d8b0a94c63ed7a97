import type { McpServers } from '@retinue/contracts';
import { SealedColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

export const OWN_SERVERS = new SealedColumn<McpServers>('agent_servers', 'agent_id', 'sealed_servers');

/** A row with no servers differs from no row: it still has the daemon manage the tool's servers. */
@Entity('agent_servers')
export class OwnServersRow {
  @PrimaryColumn('uuid') agent_id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') sealed_servers!: string;
  /** The id of whoever saved each server, by the server's name. */
  @Column('jsonb') set_by!: Record<string, string>;
}
