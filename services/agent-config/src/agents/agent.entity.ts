import type { AgentBudget, ConversationStarter, FallbackRuntime, Network } from '@retinue/contracts';
import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

export interface SkillBinding {
  id: string;
  enabled: boolean;
}

@Entity('agents')
export class AgentRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') name!: string;
  @Column('text') name_key!: string;
  @Column('text') description!: string;
  @Column('text') instructions!: string;
  @Column('jsonb') conversation_starters!: ConversationStarter[];
  @Column('text') avatar_url!: string;
  @Column('uuid', { nullable: true }) runtime_id!: string | null;
  @Column('jsonb') runtime_config!: object;
  @Column('text') model!: string;
  @Column('text') thinking_level!: string;
  @Column('text') service_tier!: string;
  @Column('text', { array: true }) custom_args!: string[];
  @Column('jsonb') fallback_runtimes!: FallbackRuntime[];
  @Column('jsonb') budget!: AgentBudget;
  @Column('integer') max_concurrent_tasks!: number;
  /** A binding outlives its skill, so these are always read together with the skills that exist. */
  @Column('jsonb') skills!: SkillBinding[];
  @Column('text', { array: true }) disabled_runtime_skills!: string[];
  @Column('boolean') inherit_runtime_mcp!: boolean;
  @Column('text') network!: Network;
  @Column('text', { array: true }) allowed_hosts!: string[];
  @Column('text', { nullable: true }) sealed_env!: string | null;
  @Column('integer') custom_env_key_count!: number;
  /** The Builder draft that it was made from. No two agents have the same. */
  @Column('uuid', { nullable: true }) draft_id!: string | null;
  /** While some of its runtimes wait for approval, these are the people whose machines may have its secrets. */
  @Column('uuid', { array: true, nullable: true }) secrets_approved_for!: string[] | null;
  @Column('integer') revision!: number;
  @TimeColumn({ nullable: true }) archived_at!: string | null;
  @Column('uuid', { nullable: true }) archived_by!: string | null;
  /** An update that also writes to other services holds this lease meanwhile. */
  @Column('uuid', { nullable: true }) lease_id!: string | null;
  @TimeColumn({ nullable: true }) lease_expires_at!: string | null;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}
