import { Injectable } from '@nestjs/common';
import { Bus, MAX_PAYLOAD_BYTES } from '@retinue/bus';
import {
  checkRun,
  configureRun,
  serversForRun,
  TOKEN_PREFIXES,
  type Dispatch,
  type Ended,
  type Metering,
} from '@retinue/contracts';
import { Keyring, mintToken } from '@retinue/secrets';
import { SealedColumn, Store } from '@retinue/store';
import { capsOf } from '../budgets/caps.js';
import { readBudgetStatuses } from '../budgets/spending.js';
import { readChoices } from '../fallbacks/choices.js';
import { configurationOn, routeTo, type Route } from '../fallbacks/routes.js';
import { LiveNotes } from '../live-notes.js';
import { Downlinks } from '../machines/downlinks.js';
import { SchedulerSettings } from '../settings.js';
import { startDispatchSpan } from '../task-spans.js';
import { inheritance, IS_NEXT_IN_CONVERSATION, ORIGIN } from '../tasks/conversations.js';
import { Ledger } from '../tasks/ledger.js';
import { fenceOff } from '../tasks/progress.js';
import type { JobData } from './agent-queues.js';
import { branchNameOf } from './branch-name.js';
import { promptFor, type UnpreparedTask } from './task-prompts.js';
import type { Commits, Offer, DispatchTarget } from './commits.js';
import { hiddenAgentOn } from './hidden-agent.js';
import { Placements } from './placements.js';
import { sandboxFor, setupOf, type SetupTerms } from './run-setup.js';

interface Candidate extends UnpreparedTask {
  id: string;
  conversation_id: string;
  originator_id: string;
  prompt: string;
  guide: string | null;
  bookmark?: number;
  created_at: string;
  traceparent: string | null;
}

/** All the tasks of one pick-up are given these terms. */
interface Terms extends SetupTerms {
  route?: Route;
  metering?: Metering;
}

interface Outcome {
  /** Tasks that are still queued, and whose jobs go back. */
  unplaced: string[];
  waiting: boolean;
  /** Some of them stay because collab did not answer. */
  lacksPrompt?: boolean;
}

export const SEALED_DISPATCH = new SealedColumn<Dispatch>('tasks', 'id', 'sealed_dispatch', 'holds_slot');

const ACCESS_REVOKED: Ended = {
  status: 'failed',
  failure_reason: 'access_revoked',
  error: 'The person who started this task may no longer run the agent.',
};
const TOO_LARGE: Ended = {
  status: 'failed',
  failure_reason: 'agent_error.missing_config',
  error: "The prompt and the agent's configuration together pass 8 MiB.",
};

/** Reads Access and configuration as they are now, and commits the dispatches that both caps allow. */
@Injectable()
export class PickUp {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly keyring: Keyring,
    private readonly settings: SchedulerSettings,
    private readonly ledger: Ledger,
    private readonly downlinks: Downlinks,
    private readonly placements: Placements,
    private readonly live: LiveNotes,
  ) {}

  /** A job whose task has ended, or must wait for its conversation, is dropped: the conversation queues it again. */
  async dispatch(target: DispatchTarget, jobs: JobData[], commits: Commits): Promise<Outcome> {
    const { workspace_id, agent_id, machine_id, hidden_owner_id } = target;
    const pickedUpAt = Date.now();
    const [candidates, check, configuration, mcp, choices, budgetStatuses] = await Promise.all([
      this.store.query<Candidate>(
        `SELECT id, conversation_id, originator_id, prompt, guide, repository, created_at, traceparent, inherited.*,
           prompt_provider, ${ORIGIN} AS origin, coalesce(first_task_id, id) AS first_task_id
         FROM tasks t, ${inheritance('$2', '$3')} inherited
         WHERE id = ANY($1) AND status = 'queued' AND ${IS_NEXT_IN_CONVERSATION} ORDER BY priority DESC, queue_order`,
        [jobs.map(({ task_id }) => task_id), target.runtime_id, target.boot_id],
      ),
      this.bus.ask(checkRun, {
        workspace_id,
        agent_id,
        machine_id,
        hidden_owner_id,
        user_ids: jobs.map(({ originator_id }) => originator_id),
      }),
      hidden_owner_id ? hiddenAgentOn(target) : this.bus.ask(configureRun, { workspace_id, agent_id }),
      this.bus.ask(serversForRun, { workspace_id, agent_id, runtime_id: target.runtime_id }),
      target.has_fallbacks ? readChoices(this.store, agent_id) : undefined,
      readBudgetStatuses(this.store, target.has_budget ? [agent_id] : []),
    ]);

    const allowed = candidates.filter(
      ({ originator_id }) => configuration && check?.allowed_ids.includes(originator_id),
    );
    await this.refuse(
      candidates.filter((candidate) => !allowed.includes(candidate)).map(({ id }) => id),
      ACCESS_REVOKED,
    );
    const held = { unplaced: allowed.map(({ id }) => id), waiting: true };
    if (!configuration || !check || allowed.length === 0) return held;
    const agent = configurationOn(target.runtime_id, configuration);
    const route = choices && routeTo(target.runtime_id, choices);
    const isPlacementStale = !hidden_owner_id && configuration.revision > target.revision;
    if (configuration.archived || isPlacementStale || !agent || (choices && !route)) {
      await this.placements.follow(configuration);
      return held;
    }
    const sandbox = sandboxFor(agent, check, target.metadata);
    if (!sandbox) {
      // The workspace has only just come to require it, or the agent would not have been chosen.
      await this.placements.followWorkspace(workspace_id);
      return held;
    }
    const budgetStatus = budgetStatuses.get(agent_id);
    const metering = budgetStatus && { caps: capsOf(budgetStatus), prices: budgetStatus.prices };
    if (!check.machine_enrolled || metering?.caps.some(({ allowance }) => allowance === 0)) return held;

    const answers = await Promise.all(allowed.map((task) => this.withPrompt(task, workspace_id)));
    const ready = answers.filter((answer) => typeof answer === 'object');
    const spans = new Map(ready.map((task) => [task.id, startDispatchSpan(task, target, pickedUpAt)]));
    for (const task of ready) task.traceparent = spans.get(task.id)?.traceparent ?? task.traceparent;
    const offers = ready.map((task) =>
      this.offer(target, task, { agent, mcp, access: check, sandbox, route, metering }),
    );
    // Sealing adds a third, so this leaves what can surely be published.
    const isTooLarge = ({ sealed }: Offer): boolean => sealed.length > (MAX_PAYLOAD_BYTES * 4) / 3;
    await this.refuse(
      offers.filter(isTooLarge).map(({ dispatch }) => dispatch.task_id),
      TOO_LARGE,
    );
    const { placed, waiting } = await commits.add({ target, max_concurrent_tasks: agent.max_concurrent_tasks, offers });
    for (const { dispatch } of offers.filter((offer) => placed.has(offer.dispatch.task_id))) {
      this.downlinks.send(machine_id, 'run', dispatch);
      this.live.statusChanged(dispatch.task_id);
      spans.get(dispatch.task_id)?.end();
    }
    return { unplaced: held.unplaced.filter((id) => !placed.has(id)), waiting, lacksPrompt: answers.includes('waits') };
  }

  /** While collab is away, a task that needs it stays queued, and the others go ahead. */
  private async withPrompt(task: Candidate, workspaceId: string): Promise<Candidate | 'ended' | 'waits'> {
    try {
      const answer = await promptFor(this.bus, workspaceId, task);
      if ('prepared' in answer) return { ...task, ...answer.prepared };
      await this.refuse([task.id], answer.ending);
      return 'ended';
    } catch (err) {
      this.bus.log.warn({ err, task_id: task.id }, 'task waits for its prompt');
      return 'waits';
    }
  }

  private async refuse(taskIds: string[], ending: Ended): Promise<void> {
    if (taskIds.length > 0)
      await this.ledger.advance([`t.id = ANY($1) AND t.status = 'queued'`, [taskIds]], (task) =>
        fenceOff(task, ending),
      );
  }

  private offer(target: DispatchTarget, task: Candidate, terms: Terms): Offer {
    const { agent, mcp, sandbox, route, metering } = terms;
    const { offline_grace, fallback_grace, fallback_patience } = this.settings;
    const grace = route?.has_spare_elsewhere ? Math.min(fallback_grace, offline_grace) : offline_grace;
    const grace_ms = route?.has_spare ? grace : undefined;
    const { token, hash } = mintToken(TOKEN_PREFIXES.run);
    const { provider } = target;
    const { model, custom_env, skills } = agent;
    const dispatch: Dispatch = {
      ...setupOf({ ...target, owner_id: target.runtime_owner_id }, terms, task.originator_id),
      task_id: task.id,
      boot_id: target.boot_id,
      conversation_id: task.conversation_id,
      provider,
      profile_id: target.profile_id,
      instructions: [agent.instructions, task.guide].filter(Boolean).join('\n\n'),
      prompt: task.prompt,
      repository: task.repository,
      branch: task.last_branch ?? branchNameOf(agent.name, task.conversation_id),
      session_id: task.session_id,
      has_history: task.has_history,
      may_continue: task.conversation_id !== task.id,
      warm_token_hash: task.warm_token_hash,
      token,
      traceparent: task.traceparent ?? undefined,
      grace_ms: grace_ms ?? offline_grace,
      has_moved: task.has_history && task.last_machine_id !== target.machine_id,
      fallback: route && { patience_ms: route.has_spare ? fallback_patience : undefined },
      metering,
    };
    return {
      dispatch,
      sealed: SEALED_DISPATCH.seal(this.keyring, task.id, dispatch),
      token_hash: hash.toString('hex'),
      delivered: dispatch.mcp_servers ? mcp.delivered : [],
      warm_token_hash: task.warm_token_hash,
      grace_ms,
      ...(task.prompt_provider && { prompt: task.prompt, bookmark: task.bookmark }),
      receipt: {
        agent_revision: agent.revision,
        provider,
        model,
        skills,
        mcp_servers: Object.keys(dispatch.mcp_servers ?? {}),
        variables: Object.keys(custom_env),
        originator_id: task.originator_id,
        runtime_name: target.runtime_name,
        passed_over: route?.passed_over,
        caps: metering?.caps,
        sandbox,
      },
    };
  }
}
