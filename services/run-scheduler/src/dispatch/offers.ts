import { Injectable } from '@nestjs/common';
import { MAX_PAYLOAD_BYTES } from '@retinue/bus';
import { TOKEN_PREFIXES, type Dispatch, type Receipt, type ServerName } from '@retinue/contracts';
import { Keyring, mintToken, secretsGiven } from '@retinue/secrets';
import { SealedColumn } from '@retinue/store';
import { capsOf } from '../budgets/caps.js';
import type { AgentState, RuntimeState } from '../runs/admission/agent-state.js';
import { freeRuntimes, passedOverFor } from '../runs/admission/runtime-choice.js';
import type { Assignment } from '../runs/ledger.queries.js';
import { startDispatchSpan, type DispatchSpan } from '../runs/task-spans.js';
import { SchedulerSettings } from '../settings.js';
import { branchNameOf } from './branch-name.js';
import type { PickedTask } from './pick-up.queries.js';
import { setupOf, type SetupTerms } from './run-setup.js';
import type { PreparedPrompt } from './task-prompts.js';

/** A dispatch is kept until its run starts, so that a lost one is sent again exactly as it was. */
export const SEALED_DISPATCH = new SealedColumn<Dispatch>('tasks', 'id', 'sealed_dispatch', 'holds_slot');

/** The agent's secrets may change during a run, so what the run writes is masked with those that it was given. */
export const SEALED_SECRETS = new SealedColumn<string[]>('tasks', 'id', 'sealed_secrets', 'holds_slot');

/** A target is an agent with the runtime that `admit` chose for it. */
export interface Target {
  agent: AgentState;
  runtime: RuntimeState;
}

/** All the tasks of one pick-up are given these terms. */
export interface Terms extends SetupTerms {
  pickedUpAt: number;
}

/** An offer is a dispatch that is not committed yet, with all that is stored if it is. */
export interface Offer {
  dispatch: Dispatch;
  receipt: Receipt;
  assignment: Assignment & { sealed_dispatch: string };
  /** The dispatch holds the credentials of these library servers. */
  delivered: ServerName[];
  span?: DispatchSpan;
}

/** Sealing adds a third, so what passes this test can surely be published. */
export const isTooLarge = ({ assignment }: Offer): boolean =>
  assignment.sealed_dispatch.length > (MAX_PAYLOAD_BYTES * 4) / 3;

function receiptOf({ agent, runtime }: Target, dispatch: Dispatch, revision: number): Receipt {
  return {
    agent_revision: revision,
    provider: dispatch.provider,
    model: dispatch.model,
    skills: dispatch.skills,
    mcp_servers: Object.keys(dispatch.mcp_servers ?? {}),
    variables: Object.keys(dispatch.custom_env),
    originator_id: dispatch.originator_id,
    runtime_name: runtime.runtime_name,
    passed_over: agent.has_fallbacks ? passedOverFor(runtime, agent) : undefined,
    caps: dispatch.metering?.caps,
    sandbox: dispatch.sandbox,
  };
}

/** Puts together what a machine is sent for one task. */
@Injectable()
export class Offers {
  constructor(
    private readonly keyring: Keyring,
    private readonly settings: SchedulerSettings,
  ) {}

  make(target: Target, task: PickedTask, prompt: PreparedPrompt, terms: Terms): Offer {
    const { agent, runtime } = target;
    const { runtime_id, machine_id, boot_id, provider, profile_id } = runtime;
    const { configuration, mcp } = terms;
    const spares = freeRuntimes(agent).filter((spare) => spare !== runtime);
    const hasSpareElsewhere = spares.some((spare) => spare.machine_id !== machine_id);
    const { token, hash } = mintToken(TOKEN_PREFIXES.run);
    const span = startDispatchSpan(task, { agent_id: agent.agent_id, machine_id }, terms.pickedUpAt);

    const dispatch: Dispatch = {
      ...setupOf(runtime, terms, task.originator_id),
      task_id: task.id,
      boot_id,
      conversation_id: task.conversation_id,
      provider,
      profile_id,
      instructions: [configuration.instructions, prompt.guide].filter(Boolean).join('\n\n'),
      prompt: prompt.text,
      repository: prompt.repository ?? null,
      branch: task.last_branch ?? branchNameOf(configuration.name, task.conversation_id),
      session_id: task.session_id,
      has_history: task.has_history,
      may_continue: task.conversation_id !== task.id,
      warm_token_hash: task.warm_token_hash,
      token,
      traceparent: span?.traceparent ?? task.traceparent ?? undefined,
      grace_ms: hasSpareElsewhere ? this.settings.shortestGrace : this.settings.offline_grace,
      has_moved: task.has_history && task.last_machine_id !== machine_id,
      fallback: agent.has_fallbacks
        ? { patience_ms: spares.length > 0 ? this.settings.fallback_patience : undefined }
        : undefined,
      metering: agent.budget && { caps: capsOf(agent.budget), prices: agent.budget.prices },
    };
    const secrets = secretsGiven(dispatch);
    return {
      dispatch,
      span,
      receipt: receiptOf(target, dispatch, configuration.revision),
      delivered: dispatch.mcp_servers ? mcp.delivered : [],
      assignment: {
        runtime_id,
        machine_id,
        boot_id,
        token_hash: `\\x${hash.toString('hex')}`,
        sealed_dispatch: SEALED_DISPATCH.seal(this.keyring, task.id, dispatch),
        sealed_secrets: secrets.length > 0 ? SEALED_SECRETS.seal(this.keyring, task.id, secrets) : null,
        repository: dispatch.repository,
        branch_name: dispatch.branch,
        grace_ms: spares.length > 0 ? dispatch.grace_ms : null,
        // Any other prompt is stored already.
        ...(task.prompt_provider && { prompt: prompt.text, bookmark: prompt.bookmark }),
      },
    };
  }
}
