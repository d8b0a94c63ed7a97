import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('agents')
export class AgentRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('text') name!: string;
  @Column('text') name_key!: string;
  @Column('text') description!: string;
  @Column('text') instructions!: string;
  @Column('uuid') runtime_id!: string;
  @Column('text') model!: string;
  @Column('text') thinking_level!: string;
  @Column('text', { array: true }) custom_args!: string[];
  @Column('integer') max_concurrent_tasks!: number;
  @Column('text') sealed_env!: string | null;
  @Column('integer') custom_env_key_count!: number;
  @Column('integer') revision!: number;
  @TimeColumn() created_at!: string;
  @TimeColumn() updated_at!: string;
}
