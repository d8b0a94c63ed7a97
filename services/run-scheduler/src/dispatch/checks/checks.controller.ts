import { Controller } from '@nestjs/common';
import { Bus, Handles, MAX_PAYLOAD_BYTES } from '@retinue/bus';
import {
  agentArchived,
  agentNotFound,
  agentUnbound,
  allRuntimeIds,
  causedBy,
  checkAgent,
  checkRun,
  configureRun,
  Field,
  Finding,
  finding,
  fitted,
  hasCode,
  invocationNotAllowed,
  list,
  listBrokeredTools,
  MAX_CHECK_SECONDS,
  mayUse,
  message,
  runtimeOffline,
  serverFinding,
  serversForCheck,
  WAIT_REASONS,
  type CheckAgent,
  type Member,
  type PlacedAgent,
  type RunConfiguration,
  type Runtime,
  type RuntimeCheck,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Questions } from '../../fleet/questions.js';
import { RuntimeViews } from '../../fleet/runtime-views.js';
import { readActivity } from '../../runs/admission/activity.js';
import { lacksSandbox } from '../../runs/admission/runtime-choice.js';
import { configurationOn, setupOf } from '../run-setup.js';
import { withCheckToken } from './check-tokens.js';

class CheckAnswer {
  @Field(list(message(Finding), { max: 1_000 })) findings!: Finding[];
}

const obstacle = (detail: string): Finding[] => [fitted(finding('runtime', '', 'failed', detail))];

/** A check gives a machine what a run would, and starts the agent's commands there. So it is judged as a run is. */
@Controller()
export class ChecksController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly views: RuntimeViews,
    private readonly questions: Questions,
  ) {}

  @Handles(checkAgent)
  async check({ workspace_id, agent_id, timeout_seconds = MAX_CHECK_SECONDS }: CheckAgent, actor: Member) {
    const [agent, access] = await Promise.all([
      this.bus.ask(configureRun, { workspace_id, agent_id }),
      this.bus.ask(checkRun, { workspace_id, agent_id, user_ids: [actor.user_id] }),
    ]);
    if (!agent || !access) throw agentNotFound();
    if (!access.allowed_ids.includes(actor.user_id)) throw invocationNotAllowed();
    if (agent.archived) throw agentArchived();
    if (!agent.runtime_id) throw agentUnbound();

    const ofBudget = await this.checkBudget({ placement: agent, owner_id: access.owner_id });
    const runtimes = await Promise.all(
      allRuntimeIds(agent).map(async (runtime_id): Promise<RuntimeCheck> => {
        const runtime = await this.views.get(workspace_id, runtime_id);
        const findings = await this.checkOn(runtime, configurationOn(runtime_id, agent)!, actor, timeout_seconds);
        return { runtime_id, runtime_name: runtime.custom_name ?? runtime.name, findings: [...ofBudget, ...findings] };
      }),
    );
    return {
      passed: runtimes.every(({ findings }) => findings.every(({ verdict }) => verdict !== 'failed')),
      runtimes,
    };
  }

  /** A check spends nothing and so goes ahead, but it must not pass an agent whose runs would be held. */
  private async checkBudget(agent: PlacedAgent): Promise<Finding[]> {
    const reason = (await readActivity(this.store, [agent]))[0]!.wait_reason;
    const isSpent = reason === 'agent_budget_spent' || reason === 'workspace_budget_spent';
    return isSpent ? obstacle(`A run would wait: ${WAIT_REASONS[reason]}.`) : [];
  }

  private async checkOn(runtime: Runtime, agent: RunConfiguration, actor: Member, seconds: number): Promise<Finding[]> {
    const { workspace_id, agent_id } = agent;
    const { id: runtime_id, machine_id } = runtime;
    const access = await this.bus.ask(checkRun, { workspace_id, agent_id, machine_id, user_ids: [] });
    if (!access?.machine_enrolled) return obstacle('Its machine is no longer enrolled in this workspace.');
    if (!mayUse(runtime, { ...actor, user_id: access.owner_id }))
      return obstacle("It is private, and not the agent's owner's. Ask its owner to share it.");
    if (runtime.status !== 'online') return obstacle(runtimeOffline(runtime).message);
    if (runtime.metadata.problem) return obstacle(runtime.metadata.problem);
    const host = { ...runtime, sandbox: runtime.metadata.sandbox ?? null };
    if (lacksSandbox(host, { ...access, network: agent.network }))
      return obstacle(
        `The agent's network must be restricted, and this runtime's sandbox cannot do that. Run "retinue doctor" on its machine.`,
      );

    const { takes_mcp_servers } = runtime.tool_info;
    const servers = await this.bus.command(serversForCheck, { actor, agent_id, runtime_id, takes_mcp_servers });
    const setup = setupOf(host, { configuration: agent, mcp: servers, access }, actor.user_id);
    if (Buffer.byteLength(JSON.stringify(setup)) > MAX_PAYLOAD_BYTES - 1_024)
      return obstacle("The agent's configuration passes 8 MiB.");
    await this.store.record('agent.checked', causedBy(actor), {
      agent_id,
      runtime_id,
      variables: Object.keys(setup.custom_env),
      mcp_servers: Object.keys(setup.mcp_servers ?? {}),
    });
    const onMachine = withCheckToken(this.store, agent, actor, async (token) => {
      const question = { about: 'check', check: { ...setup, ...token, timeout_ms: seconds * 1_000 } } as const;
      return (await this.questions.ask(runtime, question, CheckAnswer)).findings;
    }).catch((error: unknown) => (hasCode(error, 'runtime_failed') ? obstacle(error.message) : Promise.reject(error)));
    const brokered = (takes_mcp_servers ? servers.brokered : []).map(async ({ server_id, name }) =>
      fitted(serverFinding(name, await this.bus.ask(listBrokeredTools, { agent_id, server_id }))),
    );
    return (await Promise.all([onMachine, ...brokered])).flat();
  }
}
