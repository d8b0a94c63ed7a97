import { Column, Entity, PrimaryColumn } from 'typeorm';

export interface Switched {
  name: string;
  enabled: boolean;
}

export interface SecretNames {
  variables: string[];
  own_mcp_servers: string[];
  /** These servers come from the workspace's library. */
  mcp_servers: Switched[];
}

/** An agent's file has named these variables and MCP servers, and nobody has set them yet. */
@Entity('awaited_secrets')
export class AwaitedSecretsRow {
  @PrimaryColumn('uuid') agent_id!: string;
  @Column('jsonb') names!: SecretNames;
}
