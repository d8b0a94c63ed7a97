import { Injectable } from '@nestjs/common';
import { Batcher } from '@retinue/flow';
import type { Transaction } from '@retinue/store';
import { Histogram } from 'prom-client';
import { Downlinks } from '../fleet/downlinks.js';
import { readAgentStates } from '../runs/admission/admission.queries.js';
import { admit } from '../runs/admission/admit.js';
import type { AgentState } from '../runs/admission/agent-state.js';
import { Ledger } from '../runs/ledger.js';
import type { LockedTask } from '../runs/ledger.queries.js';
import type { Change } from '../runs/status-changes.js';
import { lockMachineAndAgents, markServed } from './commits.queries.js';
import type { Offer, Target } from './offers.js';

const dispatchDelay = new Histogram({
  name: 'retinue_dispatch_delay_seconds',
  help: 'Time from a task being created to its dispatch.',
  buckets: [0.005, 0.025, 0.1, 1, 10, 60, 600],
});

interface Proposal {
  target: Target;
  /** The offers are in the order of the agent's queue. */
  offers: Offer[];
}

/** Commits and sends the offers that may still start. It resolves to the ids of the tasks that stay queued. */
export type Commit = (proposal: Proposal) => Promise<string[]>;

function mayStart(task: LockedTask, agent: AgentState, { runtime: offeredOn }: Target): boolean {
  const admission = task.status === 'queued' ? admit(task, agent) : undefined;
  if (admission?.verdict !== 'start') return false;
  return admission.runtime.runtime_id === offeredOn.runtime_id && admission.runtime.boot_id === offeredOn.boot_id;
}

/** Counts a dispatch against both caps, for the offers that follow it in the same transaction. */
function takeSlot(agents: Iterable<AgentState>, { agent: { agent_id }, runtime: { machine_id } }: Target): void {
  for (const agent of agents) {
    if (agent.agent_id === agent_id) agent.free_slots -= 1;
    for (const runtime of agent.runtimes) if (runtime.machine_id === machine_id) runtime.free_slots -= 1;
  }
}

function dispatchOf(transaction: Transaction, before: LockedTask, offer: Offer): Change {
  const { id: task_id, workspace_id, agent_id } = before;
  const { dispatch, receipt, assignment, delivered } = offer;
  const runtime_id = assignment.runtime_id!;
  for (const { server_id, name: server } of delivered)
    transaction.emit('mcp.delivered', { workspace_id }, { agent_id, server_id, server, runtime_id, task_id });
  const { warm_token_hash } = dispatch;
  return { before, after: { ...before, status: 'dispatched', holds_slot: true, receipt, warm_token_hash }, assignment };
}

/** Has the last word on dispatches: it asks `admit` again with the task, the machine and the agent locked. */
@Injectable()
export class Commits {
  constructor(
    private readonly ledger: Ledger,
    private readonly downlinks: Downlinks,
  ) {}

  /** The agents of one machine share a transaction, as they would only wait for each other's. */
  on(machineId: string): Commit {
    const batcher = new Batcher((proposals: Proposal[]) => this.commit(machineId, proposals));
    return (proposal) => batcher.add(proposal);
  }

  private async commit(machineId: string, proposals: Proposal[]): Promise<string[][]> {
    const idsOf = ({ offers }: Proposal): string[] => offers.map(({ dispatch }) => dispatch.task_id);
    let changes: Change[] = [];
    const tasks = await this.ledger.update(
      proposals.flatMap(idsOf),
      async (locked, transaction) => (changes = await this.plan(transaction, machineId, proposals, locked)),
    );
    for (const { offers } of proposals) {
      for (const { dispatch, span } of offers) {
        const change = changes.find(({ after }) => after.id === dispatch.task_id);
        if (!change) continue;
        this.downlinks.send(machineId, 'run', dispatch);
        dispatchDelay.observe(change.after.age_seconds);
        span?.end();
      }
    }
    const queued = new Set(tasks.filter(({ status }) => status === 'queued').map(({ id }) => id));
    return proposals.map((proposal) => idsOf(proposal).filter((id) => queued.has(id)));
  }

  private async plan(transaction: Transaction, machineId: string, proposals: Proposal[], tasks: LockedTask[]) {
    const agentIds = proposals.map(({ target }) => target.agent.agent_id);
    await lockMachineAndAgents(transaction, machineId, agentIds);
    const agents = await readAgentStates(transaction, agentIds);

    const changes: Change[] = [];
    for (const { target, offers } of proposals) {
      for (const offer of offers) {
        const task = tasks.find(({ id }) => id === offer.dispatch.task_id);
        if (!task || !mayStart(task, agents.get(task.agent_id)!, target)) continue;
        takeSlot(agents.values(), target);
        changes.push(dispatchOf(transaction, task, offer));
      }
    }
    const dispatched = changes.map(({ after }) => after);
    if (dispatched.length > 0) await markServed(transaction, dispatched);
    return changes;
  }
}
