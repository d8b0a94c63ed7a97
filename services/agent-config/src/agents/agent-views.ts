import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  agentActivity,
  agentNotFound,
  agentsWithServers,
  allowed,
  DEFAULT_PAGE_SIZE,
  isAdmin,
  manages,
  nameKey,
  RetinueError,
  toPage,
  visibleGrants,
  type Agent,
  type AgentGrant,
  type InvocationTarget,
  type JsonObject,
  type ListAgents,
  type Member,
  type Page,
} from '@retinue/contracts';
import { BatchedReads, readTogether } from '@retinue/flow';
import { StartsAs, Store } from '@retinue/store';
import { AgentRow } from './agent.entity.js';
import { agentsWithIds, firstMatching } from './agents.queries.js';
import { boundSkills } from './bound-skills.js';
import { placementOf } from './placement.js';

interface Found {
  agent: AgentRow;
  grant: AgentGrant;
  position: string;
}

function accessFields({ everyone, member_ids }: AgentGrant, workspaceId: string) {
  const invocation_targets: InvocationTarget[] = everyone
    ? [{ target_type: 'workspace', target_id: workspaceId }]
    : member_ids.map((target_id) => ({ target_type: 'member', target_id }));
  return {
    invocation_targets,
    permission_mode: invocation_targets.length > 0 ? 'public_to' : 'private',
    visibility: everyone ? 'workspace' : 'private',
  } as const;
}

function pair(grants: AgentGrant[], agents: AgentRow[]): Found[] {
  const byId = new Map(agents.map((agent) => [agent.id, agent]));
  return grants.flatMap((grant) => {
    const agent = byId.get(grant.agent_id);
    return agent ? [{ agent, grant, position: grant.position }] : [];
  });
}

/** Reads agents as a member sees them, joining in what the other services own. */
@Injectable()
export class AgentViews {
  private readonly agents = new BatchedReads(
    (ids) => agentsWithIds(this.store, ids),
    ({ id }) => id,
  );
  private readonly remoteFacts = readTogether((found: Found[]) => this.askOtherServices(found));

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
  ) {}

  /** An agent that the member may not see answers as if it did not exist. */
  async find(id: string, actor: Member): Promise<Found> {
    const [found] = await this.withIds(actor, [id]);
    if (!found) throw agentNotFound();
    return found;
  }

  async findManaged(id: string, actor: Member): Promise<Found> {
    const found = await this.find(id, actor);
    if (!manages(actor, found.grant.owner_id))
      throw new RetinueError('forbidden', "Only an agent's owner and admins can do this.");
    return found;
  }

  /** Also builds the agent's view, so that a change is refused, and not half reported, if a service it needs is down. */
  async findForChange(id: string, actor: Member): Promise<Found & { view: Agent }> {
    const found = await this.findManaged(id, actor);
    return { ...found, view: (await this.describe([found], actor))[0]! };
  }

  async get(id: string, actor: Member): Promise<Agent> {
    const [view] = await this.describe([await this.find(id, actor)], actor);
    return view!;
  }

  async list({ ref, ids, limit = DEFAULT_PAGE_SIZE, ...filter }: ListAgents, actor: Member): Promise<Page<Agent>> {
    const named = ids ? await this.withIds(actor, ids.split(',')) : ref && (await this.matching(actor, ref, limit));
    const page = named
      ? { items: named, next_cursor: null }
      : toPage(await this.inOrder(actor, filter, limit + 1), limit);
    return { ...page, items: await this.describe(page.items, actor) };
  }

  private async withIds(actor: Member, agent_ids: string[]): Promise<Found[]> {
    const [grants, agents] = await Promise.all([
      this.bus.ask(visibleGrants, { actor, agent_ids }),
      this.agents.many(agent_ids),
    ]);
    return pair(
      grants,
      agents.filter(({ workspace_id }) => workspace_id === actor.workspace_id),
    );
  }

  /** Access keeps the order, since it knows who sees what. A grant may lack its agent while that is being created. */
  private async inOrder(actor: Member, { cursor, ...filters }: ListAgents, wanted: number): Promise<Found[]> {
    const found: Found[] = [];
    // Each further read is larger, so that a long stretch of archived agents takes few.
    for (let after = cursor, limit = wanted; found.length < wanted; limit = Math.min(limit * 4, 5_000)) {
      const grants = await this.bus.ask(visibleGrants, { actor, after, limit });
      const ids = grants.map(({ agent_id }) => agent_id);
      const agents = await firstMatching(this.store, ids, filters, wanted - found.length);
      found.push(...pair(grants, agents));
      if (grants.length < limit) break;
      after = grants.at(-1)!.position;
    }
    return found;
  }

  private async matching(actor: Member, ref: string, limit: number): Promise<Found[]> {
    const { workspace_id } = actor;
    let agents = await this.store.manager.findBy(AgentRow, { workspace_id, name_key: nameKey(ref) });
    const digits = ref.replaceAll('-', '');
    if (agents.length === 0 && /^[0-9a-f]{4,32}$/i.test(digits)) {
      const id = StartsAs(digits);
      agents = await this.store.manager.find(AgentRow, { where: { workspace_id, id }, take: limit });
    }
    return pair(await this.bus.ask(visibleGrants, { actor, agent_ids: agents.map(({ id }) => id) }), agents);
  }

  /** What these say of an agent is the same for every reader, so concurrent requests can share one question. */
  private async askOtherServices(found: Found[]) {
    const rows = found.map(({ agent }) => agent);
    const agents = found.map(({ agent, grant }) => ({ placement: placementOf(agent), owner_id: grant.owner_id }));
    const [activity, withServers] = await Promise.all([
      this.bus.ask(agentActivity, { agents }),
      this.bus.ask(agentsWithServers, { agent_ids: rows.map(({ id }) => id) }).then((ids) => new Set(ids)),
    ]);
    return rows.map(({ id }, index) => ({ mcp_config_redacted: withServers.has(id), ...activity[index]! }));
  }

  private async describe(found: Found[], actor: Member): Promise<Agent[]> {
    const agents = found.map(({ agent }) => agent);
    const [skills, remote] = await Promise.all([boundSkills(this.store, agents), this.remoteFacts(found)]);
    // Spreading a row and then adding fields takes several times as long as this.
    return found.map(({ agent, grant }, index) =>
      Object.assign({}, agent, accessFields(grant, agent.workspace_id), remote[index]!, {
        runtime_id: agent.runtime_id ?? '',
        runtime_bound: agent.runtime_id !== null,
        runtime_config: agent.runtime_config as JsonObject,
        skills: skills[index]!,
        owner_id: grant.owner_id,
        can: allowed({
          run: grant.may_run && agent.archived_at === null && agent.runtime_id !== null,
          manage: manages(actor, grant.owner_id),
          change_access: grant.owner_id === actor.user_id,
          unlock: isAdmin(actor),
          change_owner: isAdmin(actor) && grant.is_orphaned,
        }),
        has_custom_env: agent.custom_env_key_count > 0,
        mcp_config: null,
      }),
    );
  }
}
