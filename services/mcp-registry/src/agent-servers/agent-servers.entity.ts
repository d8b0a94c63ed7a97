import { Column, Entity, PrimaryColumn } from 'typeorm';

/** An agent's own MCP servers. A row with none differs from no row: it still has the daemon manage the tool's servers. */
@Entity('agent_servers')
export class AgentServersRow {
  @PrimaryColumn('uuid') agent_id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') sealed_servers!: string;
}
