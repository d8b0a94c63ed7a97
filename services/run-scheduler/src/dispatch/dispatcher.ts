import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { Coalescer } from '@retinue/flow';
import { Store } from '@retinue/store';
import { readAgentStates } from '../runs/admission/admission.queries.js';
import { admit, type Candidate } from '../runs/admission/admit.js';
import { Commits, type Commit } from './commits.js';
import { clearWaiting, findWaitingAgents } from './dispatcher.queries.js';
import { demandOf, shareAmongPeople, shareSlots, type Demand, type Line } from './fair-share.js';
import type { Target } from './offers.js';
import { PickUp } from './pick-up.js';
import { RunQueue } from './run-queue.js';
import type { ReadyTask } from './run-queue.queries.js';

/** Every task in an agent's queue is admitted as this one is, until pick-up has asked about its originator. */
const ANY_READY_TASK: Candidate = { status: 'queued', is_ready: true };

type Applicant = Target & Demand & { lines: Line[] };

/** Fills a machine's free slots from the queues of the agents that wait for it. `Wakeups` says when. */
@Injectable()
export class Dispatcher implements BeforeApplicationShutdown {
  private readonly passes = new Coalescer<string>(
    (machineId) => this.fill(machineId),
    (err, machine_id) => this.bus.log.warn({ err, machine_id }, 'dispatch put off'),
  );
  private stopping = false;

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly queue: RunQueue,
    private readonly pickUp: PickUp,
    private readonly commits: Commits,
  ) {}

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping = true;
    await this.passes.idle();
  }

  wake(machineId: string): void {
    if (!this.stopping) this.passes.poke(machineId);
  }

  /** Deals out the free slots again and again, until none is left or no agent can use one. */
  private async fill(machineId: string): Promise<void> {
    const stuck = new Set<string>();
    const commit = this.commits.on(machineId);
    while (!this.stopping) {
      const demands = (await this.demandsOn(machineId)).filter(({ agent }) => !stuck.has(agent.agent_id));
      const shares = shareSlots(demands[0]?.runtime.free_slots ?? 0, demands);
      if (shares.size === 0) return;
      await Promise.all(
        [...shares].map(async ([target, share]) => {
          const { agent_id } = target.agent;
          // One agent's trouble must not hold up the others on this machine.
          const hasMoved = await this.serve(target, share, commit).catch((err: unknown) => {
            this.bus.log.warn({ err, agent_id }, 'pick-up put off');
            return false;
          });
          if (!hasMoved) stuck.add(agent_id);
        }),
      );
    }
  }

  /** Lists the agents whose next tasks `admit` would start on this machine. */
  private async demandsOn(machineId: string): Promise<Applicant[]> {
    const waiting = await findWaitingAgents(this.store, machineId);
    const idleIds = waiting.filter(({ lines }) => lines.length === 0).map(({ agent_id }) => agent_id);
    if (idleIds.length > 0) await this.store.transaction((transaction) => clearWaiting(transaction, idleIds));

    const ready = waiting
      .map((agent) => ({ ...agent, lines: agent.lines.filter(({ priorities }) => priorities.length > 0) }))
      .filter(({ lines }) => lines.length > 0);
    const agents = await readAgentStates(
      this.store,
      ready.map(({ agent_id }) => agent_id),
    );
    return ready.flatMap(({ agent_id, free_slots, lines }) => {
      const agent = agents.get(agent_id);
      const admission = agent && admit(ANY_READY_TASK, agent);
      if (!agent || admission?.verdict !== 'start' || admission.runtime.machine_id !== machineId) return [];
      return { agent, runtime: admission.runtime, lines, ...demandOf(lines, free_slots) };
    });
  }

  /** Picks up an agent's first tasks, and says whether its queue has moved. */
  private async serve(target: Applicant, share: number, commit: Commit): Promise<boolean> {
    const { agent_id } = target.agent;
    const people = target.lines.map(({ originator_id }) => originator_id);
    const attempt = (tasks: ReadyTask[]) => this.pickUp.attempt(target, tasks, commit);
    let outcome = await attempt(await this.queue.first(agent_id, shareAmongPeople(share, target.lines)));
    if (outcome.gone.length === 0 && outcome.lacksPrompt)
      outcome = await attempt(await this.queue.firstSelfContained(agent_id, people, share));
    await this.queue.remove(outcome.gone);
    return outcome.gone.length > 0;
  }
}
