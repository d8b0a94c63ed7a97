import type { AgentBudget, Network, Obstacle } from '@retinue/contracts';
import { TimeColumn } from '@retinue/store';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** This is the scheduler's record of an agent that has had work, with its placement as last read from agent-config. */
@Entity('scheduled_agents')
export class ScheduledAgentRow {
  @PrimaryColumn('uuid') agent_id!: string;
  @Column('uuid') workspace_id!: string;
  @Column('uuid') owner_id!: string;
  /** A hidden agent, such as the Builder's, is not in agent-config. */
  @Column('boolean') hidden!: boolean;
  @Column('integer') revision!: number;
  /** This is the agent's own runtime, or null if that was deleted. */
  @Column('uuid', { nullable: true }) runtime_id!: string | null;
  @Column('uuid', { array: true }) fallback_ids!: string[];
  @Column('integer') max_concurrent_tasks!: number;
  @Column('jsonb', { nullable: true }) budget!: AgentBudget | null;
  @Column('text') network!: Network;
  /** This is true whenever the agent has a queued task, and may stay so for a while after. It changes under the row's lock. */
  @Column('boolean') waiting!: boolean;
  /** This is when the agent last had a task dispatched. It starts at minus infinity, so only SQL reads it. */
  @TimeColumn({ select: false }) last_served_at!: string;
  /** People take turns in the order of their ids, and this one had the last. */
  @Column('uuid', { nullable: true }) last_originator_id!: string | null;
}

/** An agent's work passes a runtime by after a failure there. The cooldown is the agent's, since it may have its own key. */
@Entity('runtime_cooldowns')
export class RuntimeCooldownRow {
  @PrimaryColumn('uuid') agent_id!: string;
  @PrimaryColumn('uuid') runtime_id!: string;
  @Column('text') obstacle!: Obstacle;
  @TimeColumn() since!: string;
  @TimeColumn() until!: string;
}

/** This workspace requires a restricted network, as last read from access. */
@Entity('restricted_workspaces')
export class RestrictedWorkspaceRow {
  @PrimaryColumn('uuid') workspace_id!: string;
}
