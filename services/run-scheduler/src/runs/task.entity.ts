import type {
  Audience,
  Checkout,
  FailureReason,
  Origin,
  OriginKind,
  PromptProvider,
  Receipt,
  Spent,
  TaskStatus,
  Usage,
} from '@retinue/contracts';
import { PositionColumn, TimeColumn } from '@retinue/store';
import { Column, Entity, JoinColumn, ManyToOne, PrimaryColumn, type Relation } from 'typeorm';
import { ScheduledAgentRow } from './agents/agents.entity.js';

@Entity('tasks')
export class TaskRow {
  @PrimaryColumn('uuid') id!: string;
  @PositionColumn() position!: string;
  @Column('uuid') workspace_id!: string;
  @Column('uuid') agent_id!: string;
  @ManyToOne(() => ScheduledAgentRow) @JoinColumn({ name: 'agent_id' }) agent?: Relation<ScheduledAgentRow>;

  // These columns say what was asked, and for whom. A retry copies them.
  @Column('uuid') originator_id!: string;
  @Column('text') origin_kind!: OriginKind;
  @Column('uuid', { nullable: true }) origin_id!: string | null;
  @Column('uuid', { nullable: true }) trigger_id!: string | null;
  @Column('text') audience!: Audience;
  @Column('uuid') conversation_id!: string;
  /** A prompt that has a provider is empty until the task is picked up. */
  @Column('text') prompt!: string;
  @Column('text', { nullable: true }) prompt_provider!: PromptProvider | null;
  @Column('text', { nullable: true }) guide!: string | null;
  @Column('text', { nullable: true }) summary!: string | null;
  @Column('jsonb', { nullable: true }) repository!: Checkout | null;
  @Column('smallint') priority!: number;
  /** This is the trace context of the request that created the task. */
  @Column('text', { nullable: true }) traceparent!: string | null;

  // These columns place the task in its queue, and among its retries.
  /** The order is the task's age in the queue. An automatic retry keeps that of its first attempt. */
  @PositionColumn() queue_order!: string;
  @TimeColumn({ nullable: true }) not_before!: string | null;
  @Column('integer') attempt!: number;
  @Column('integer') max_attempts!: number;
  /** This many earlier attempts gave way to another runtime. */
  @Column('smallint') moves!: number;
  /** Only a retry has this. It names the task that all the retries go back to. */
  @Column('uuid', { nullable: true }) first_task_id!: string | null;
  @Column('uuid', { nullable: true }) parent_task_id!: string | null;
  @Column('uuid', { nullable: true }) retry_task_id!: string | null;

  // The dispatch sets these columns.
  @Column('uuid', { nullable: true }) runtime_id!: string | null;
  @Column('uuid', { nullable: true }) machine_id!: string | null;
  @Column('uuid', { nullable: true }) boot_id!: string | null;
  /** A task holds its slot from its dispatch until its processes are known to be gone, which is later than a cancel. */
  @Column('boolean') holds_slot!: boolean;
  /** While a dispatch or a cancel is unconfirmed, this says when to send it again. */
  @TimeColumn({ nullable: true }) lease_expires_at!: string | null;
  @Column('text', { nullable: true }) sealed_dispatch!: string | null;
  /** While the task is active, these are the secrets that its run was given, if any. */
  @Column('text', { nullable: true }) sealed_secrets!: string | null;
  @Column('bytea', { nullable: true }) token_hash!: Buffer | null;
  /** While the task is active, this is the token of the warm process that it may reuse, and later of the one it left. */
  @Column('text', { nullable: true }) warm_token_hash!: string | null;
  @Column('jsonb', { nullable: true }) receipt!: Receipt | null;
  /** The grace period is stored only if another of the agent's runtimes was free at pick-up. */
  @Column('integer', { nullable: true }) grace_ms!: number | null;
  @Column('integer', { nullable: true }) bookmark!: number | null;
  @Column('text', { nullable: true }) branch_name!: string | null;

  // These columns follow the run. Only the ledger changes the status.
  @Column('text') status!: TaskStatus;
  @Column('integer') records_stored!: number;
  @Column('integer') message_count!: number;
  @Column('text', { nullable: true }) session_id!: string | null;
  @Column('text', { nullable: true }) work_dir!: string | null;
  @Column('text', { nullable: true }) result!: string | null;
  @Column('text', { nullable: true }) error!: string | null;
  @Column('text', { nullable: true }) failure_reason!: FailureReason | null;
  @Column('jsonb', { nullable: true }) usage!: Usage[] | null;
  /** The monthly totals hold this much of the task's usage. */
  @Column('jsonb', { nullable: true }) spent!: Spent | null;
  @Column('jsonb', { nullable: true }) spent_before_month!: Spent | null;
  /** The task's words were deleted with its origin, and what its run still says is not stored. */
  @Column('boolean') is_erased!: boolean;
  @TimeColumn() created_at!: string;
  @TimeColumn({ nullable: true }) dispatched_at!: string | null;
  @TimeColumn({ nullable: true }) started_at!: string | null;
  @TimeColumn({ nullable: true }) completed_at!: string | null;
  @TimeColumn({ nullable: true }) transcript_expired_at!: string | null;
}

export type StoredOrigin = Pick<TaskRow, 'origin_kind' | 'origin_id' | 'trigger_id'>;

export const originOf = ({ origin_kind, origin_id, trigger_id }: StoredOrigin): Origin => ({
  kind: origin_kind,
  id: origin_id,
  trigger_id,
});

export const firstTaskIdOf = ({ id, first_task_id }: Pick<TaskRow, 'id' | 'first_task_id'>): string =>
  first_task_id ?? id;
