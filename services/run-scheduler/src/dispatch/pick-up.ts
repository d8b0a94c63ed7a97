import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { checkRun, configureRun, serversForRun, type Ended } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { admit, endingFor } from '../runs/admission/admit.js';
import { Ledger } from '../runs/ledger.js';
import type { Commit } from './commits.js';
import { hiddenAgentOn } from './hidden-agent.js';
import { isTooLarge, Offers, type Offer, type Target, type Terms } from './offers.js';
import { readPickedTasks, type PickedTask } from './pick-up.queries.js';
import { Placements } from './placements.js';
import type { ReadyTask } from './run-queue.queries.js';
import { configurationOn } from './run-setup.js';
import { promptFor } from './task-prompts.js';

export interface Outcome {
  /** These tasks are in the queue no more, because they were dispatched or have ended. */
  gone: ReadyTask[];
  /** Some task stays because the service that was asked about its prompt did not answer. */
  lacksPrompt: boolean;
}

const TOO_LARGE: Ended = {
  status: 'failed',
  failure_reason: 'agent_error.missing_config',
  error: "The prompt and the agent's configuration together pass 8 MiB.",
};

/** Reads Access and the agent's configuration as they are now, and offers the tasks that `admit` starts for commit. */
@Injectable()
export class PickUp {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly ledger: Ledger,
    private readonly placements: Placements,
    private readonly offers: Offers,
  ) {}

  async attempt(target: Target, queued: ReadyTask[], commit: Commit): Promise<Outcome> {
    if (queued.length === 0) return { gone: [], lacksPrompt: false };
    const ids = queued.map(({ id }) => id);
    const [tasks, current] = await Promise.all([
      readPickedTasks(this.store, ids, target.runtime),
      this.readCurrent(target, queued),
    ]);

    const admitted: PickedTask[] = [];
    for (const task of tasks) {
      const has_access = current?.access.allowed_ids.includes(task.originator_id) ?? false;
      const admission = admit({ status: 'queued', is_ready: true, has_access }, target.agent);
      if (admission.verdict === 'refuse') await this.refuse(task, endingFor(admission.reason));
      else admitted.push(task);
    }

    const terms = current && admitted.length > 0 && (await this.termsOn(target, current));
    const prepared = terms ? await Promise.all(admitted.map((task) => this.prepare(target, task, terms))) : [];
    const offers = prepared.filter((one) => typeof one === 'object');
    const heldBack = offers.length > 0 ? await commit({ target, offers }) : [];

    const unprepared = admitted.filter((_, index) => !terms || prepared[index] === 'unanswered');
    const staying = new Set([...heldBack, ...unprepared.map(({ id }) => id)]);
    return { gone: queued.filter(({ id }) => !staying.has(id)), lacksPrompt: prepared.includes('unanswered') };
  }

  /** Asks the services that own them for Access, the configuration and the MCP servers. Gives nothing if the agent is gone. */
  private async readCurrent({ agent, runtime }: Target, tasks: ReadyTask[]): Promise<Terms | undefined> {
    const pickedUpAt = Date.now();
    const { workspace_id, agent_id, hidden, owner_id } = agent;
    const { machine_id, runtime_id } = runtime;
    const user_ids = tasks.map(({ originator_id }) => originator_id);
    const hidden_owner_id = hidden ? owner_id : null;
    const [access, configuration, mcp] = await Promise.all([
      this.bus.ask(checkRun, { workspace_id, agent_id, machine_id, hidden_owner_id, user_ids }),
      hidden
        ? hiddenAgentOn({ workspace_id, agent_id, runtime_id })
        : this.bus.ask(configureRun, { workspace_id, agent_id }),
      this.bus.ask(serversForRun, { workspace_id, agent_id, runtime_id }),
    ]);
    return access && configuration ? { access, configuration, mcp, pickedUpAt } : undefined;
  }

  /**
   * Gives the terms on the chosen runtime, or nothing if that choice went by facts that have changed. The scheduler's
   * copy of those is then brought up to date, which wakes the dispatcher again.
   */
  private async termsOn({ agent, runtime }: Target, current: Terms): Promise<Terms | undefined> {
    const { access, configuration } = current;
    const isMoved =
      !agent.hidden && (configuration.revision > agent.revision || configuration.network !== agent.network);
    const onRuntime = configurationOn(runtime.runtime_id, configuration);
    if (configuration.archived || isMoved || !onRuntime) await this.placements.follow(configuration);
    else if (access.workspace_network !== agent.workspace_network)
      await this.placements.followWorkspace(agent.workspace_id);
    else if (access.machine_enrolled) return { ...current, configuration: onRuntime };
    return undefined;
  }

  private async prepare(target: Target, task: PickedTask, terms: Terms): Promise<Offer | 'ended' | 'unanswered'> {
    const answer = await promptFor(this.bus, target.agent.workspace_id, task, terms.access.runner_ids).catch(
      (err: unknown) => {
        this.bus.log.warn({ err, task_id: task.id }, 'task waits for its prompt');
        return undefined;
      },
    );
    if (!answer) return 'unanswered';
    if ('ending' in answer) return this.refuse(task, answer.ending);
    const offer = this.offers.make(target, task, answer.prompt, terms);
    return isTooLarge(offer) ? this.refuse(task, TOO_LARGE) : offer;
  }

  private async refuse({ id }: PickedTask, ending: Ended): Promise<'ended'> {
    await this.ledger.endWhere([id], ({ status }) => status === 'queued', ending);
    return 'ended';
  }
}
