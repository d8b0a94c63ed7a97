import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  agentArchived,
  agentNotFound,
  agentUnbound,
  describeAgents,
  describeWorkspace,
  invocationNotAllowed,
  originatorOf,
  type AgentPlacement,
  type Member,
  type RunActor,
  type Runners,
  type WorkspaceFacts,
} from '@retinue/contracts';

export type Caller = Member | RunActor;

export const authorOf = (caller: Caller) =>
  caller.kind === 'run'
    ? ({ type: 'agent', id: caller.agent_id } as const)
    : ({ type: 'member', id: caller.user_id } as const);

export interface KnownAgent {
  name: string;
  avatar_url: string;
  placement: AgentPlacement;
  owner_id: string;
  may_run: boolean;
  runner_ids: Runners;
}

export const RUN_REFUSALS = {
  invocation_not_allowed: invocationNotAllowed,
  agent_archived: agentArchived,
  agent_unbound: agentUnbound,
};

/** Access comes first, so that nothing is told of an agent that one may not run. */
export function refusalToRun(agent: KnownAgent | undefined): keyof typeof RUN_REFUSALS | undefined {
  if (!agent?.may_run) return 'invocation_not_allowed';
  if (agent.placement.archived) return 'agent_archived';
  return agent.placement.runtime_id ? undefined : 'agent_unbound';
}

export function assertRunnable(agent: KnownAgent | undefined): asserts agent {
  if (!agent) throw agentNotFound();
  const refusal = refusalToRun(agent);
  if (refusal) throw RUN_REFUSALS[refusal]();
}

/** Holds what the other services said of a workspace, and of the people and agents asked about. */
export class Participants {
  readonly people: Map<string, WorkspaceFacts['people'][number]>;

  constructor(
    readonly workspace: WorkspaceFacts,
    readonly agents: Map<string, KnownAgent>,
  ) {
    this.people = new Map(workspace.people.map((person) => [person.id, person]));
  }

  keyOf({ number }: { number: number }): string {
    return `${this.workspace.issue_prefix}-${number}`;
  }

  /** A notice from Retinue itself has no author's id. */
  nameOf(id: string | null): string {
    return id === null ? 'Retinue' : ((this.agents.get(id) ?? this.people.get(id))?.name ?? 'Unknown');
  }

  avatarOf(id: string | null): string {
    return (id && this.agents.get(id)?.avatar_url) || '';
  }
}

/** Nothing is cached, so a change of Access or of a name shows in the next call. */
@Injectable()
export class Directory {
  constructor(private readonly bus: Bus) {}

  /** Looks up people and agents alike. `may_run` is judged for the caller's originator. */
  async lookUp(
    caller: Caller | { workspace_id: string },
    ids: (string | null | undefined)[] = [],
  ): Promise<Participants> {
    const { workspace_id } = caller;
    const wanted = [...new Set(ids)].filter((id) => typeof id === 'string');
    const user_id = 'kind' in caller ? originatorOf(caller) : null;
    const [workspace, agents] = await Promise.all([
      this.bus.ask(describeWorkspace, { workspace_id, user_id, user_ids: wanted, agent_ids: wanted }),
      this.agentsOf(workspace_id, wanted),
    ]);
    return participantsOf(workspace, agents);
  }

  /** Looks up every member, and every agent that the caller may run. */
  async everyone(caller: Caller): Promise<Participants> {
    const { workspace_id } = caller;
    const workspace = await this.bus.ask(describeWorkspace, {
      workspace_id,
      user_id: originatorOf(caller),
      user_ids: null,
      agent_ids: null,
    });
    return participantsOf(
      workspace,
      await this.agentsOf(
        workspace_id,
        workspace.grants.map(({ agent_id }) => agent_id),
      ),
    );
  }

  private async agentsOf(workspace_id: string, agent_ids: string[]): Promise<AgentFacts[]> {
    return agent_ids.length > 0 ? this.bus.ask(describeAgents, { workspace_id, agent_ids }) : [];
  }
}

type AgentFacts = AgentPlacement & Pick<KnownAgent, 'name' | 'avatar_url'>;

function participantsOf(workspace: WorkspaceFacts, facts: AgentFacts[]): Participants {
  const grants = new Map(workspace.grants.map((grant) => [grant.agent_id, grant]));
  const agents = new Map<string, KnownAgent>();
  for (const { name, avatar_url, ...placement } of facts) {
    const grant = grants.get(placement.agent_id);
    if (!grant) continue;
    const { agent_id, owner_id, may_run, runner_ids } = grant;
    agents.set(agent_id, { name, avatar_url, placement, owner_id, may_run, runner_ids });
  }
  return new Participants(workspace, agents);
}
