import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { TaskRow } from './task.entity.js';

export type TaskPlace = Pick<
  TaskRow,
  'id' | 'agent_id' | 'originator_id' | 'conversation_id' | 'queue_order' | 'machine_id'
>;

/** A choice names agents by id, by workspace or by the runtimes that they list. An empty one means every agent. */
export interface AgentChoice {
  agent_ids?: string[];
  workspace_id?: string;
  runtime_ids?: string[];
}

interface Signals {
  /** These tasks were added, queued or given another priority. */
  queued: [tasks: TaskPlace[]];
  /** These tasks are over, so their slots are free and their conversations can go on. */
  released: [tasks: TaskPlace[]];
  /** The placement, runtimes or budgets of these agents have changed. */
  agentsChanged: [agents: AgentChoice];
  /** A retry was deferred. */
  deferred: [];
  /** An agent's work will pass a runtime by for the time that the settings give. */
  cooling: [agentId: string];
  /** A dispatch or a cancel now waits for its machine to confirm it. */
  leased: [task: Pick<TaskRow, 'receipt'>];
}

/**
 * Tells this replica's dispatch module of a commit at once, because a run must not wait for the outbox.
 * A signal is only a hint: the sweep makes up for one that dies with its process.
 */
@Injectable()
export class WorkSignals extends EventEmitter<Signals> {}
