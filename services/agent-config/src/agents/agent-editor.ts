import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  changeGrant,
  followPlacement,
  nameKey,
  replaceAgentServers,
  revisionStale,
  type AgentAccess,
  type McpServers,
  type Member,
} from '@retinue/contracts';
import { Store, type Sql, type Transaction } from '@retinue/store';
import { Not } from 'typeorm';
import { agentNameTaken, explainNameClash } from '../names.js';
import { AgentLocks, type Lease } from './agent-locks.js';
import { AgentRow } from './agent.entity.js';
import { assertPublicHosts } from './allowed-hosts.js';
import { assertSkillsExist } from './bound-skills.js';
import { assertFallbacks, inheritedFallbacks, loadFallbacks } from './fallbacks.js';
import { placementOf } from './placement.js';
import { addRevision } from './revisions.js';
import { assertMayPlaceOn, loadRuntime } from './runtime-choice.js';
import { prepareApproval } from './secret-approvals.js';
import { changedSettings, withChanges, type Changes } from './settings.js';
import { assertSuits, isLeftBehind, serversFor } from './tool-fit.js';

export interface Edit {
  columns: Partial<AgentRow>;
  /** These name what changed, here or in another service. With none, no revision is made. */
  changed: string[];
  event?: 'agent.archived' | 'agent.restored';
}

/** An author is a member, or Retinue itself acting in a workspace. */
export type Author = Member | { workspace_id: string; kind?: undefined };

export interface Revise {
  changes: Changes;
  access?: AgentAccess;
  mcp_config?: unknown;
  base_revision?: number;
}

/** The request was judged against the runtimes that the agent had when it was read, so a move since then makes it stale too. */
function assertCurrent(agent: AgentRow, seen: AgentRow, baseRevision = agent.revision): void {
  const hasMoved =
    agent.runtime_id !== seen.runtime_id || !isDeepStrictEqual(agent.fallback_runtimes, seen.fallback_runtimes);
  if (baseRevision !== agent.revision || hasMoved) throw revisionStale('The agent', agent.revision);
}

async function assertNameIsFree({ manager }: Sql, { id, workspace_id, name, name_key }: AgentRow): Promise<void> {
  if (await manager.existsBy(AgentRow, { workspace_id, name_key, id: Not(id) })) throw agentNameTaken(name);
}

@Injectable()
export class AgentEditor {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly locks: AgentLocks,
  ) {}

  /** Applies an update or a rollback, under the same checks, for someone who manages the agent. */
  async revise(seen: AgentRow, actor: Member, { changes, access, mcp_config, base_revision }: Revise): Promise<void> {
    const { id, workspace_id } = seen;
    const { moves, runtime, settle } = await this.judge(seen, actor, changes);
    const servers = serversFor(runtime?.tool, mcp_config);
    await assertSkillsExist(this.store, workspace_id, changes.skill_ids);
    const approvalOf = await prepareApproval(this.bus, seen, changes, actor);

    const decide = (agent: AgentRow, changedElsewhere: string[] = []) => {
      assertCurrent(agent, seen, base_revision);
      const { settings, changedHere } = settle(agent);
      return {
        columns: { ...settings, ...approvalOf(agent, settings), name_key: nameKey(settings.name) },
        changed: [...changedHere, ...changedElsewhere],
      };
    };
    const saved = await (!access && servers === undefined
      ? this.edit(id, actor, (agent) => decide(agent))
      : this.locks.withLease(
          seen,
          // All that can be refused here is checked first, so that a refusal leaves the other services untouched.
          (agent, transaction) => assertNameIsFree(transaction, { ...agent, ...decide(agent).columns }),
          async (lease) => {
            const changed = await this.writeElsewhere(seen, actor, { access, servers }, lease);
            return this.edit(id, actor, (agent) => decide(agent, changed), lease);
          },
        ));
    if (moves || changes.fallback_runtimes || changes.budget || changes.network) await this.tellScheduler(saved, actor);
  }

  /** Writes the parts of an update that other services own, and returns the names of those that changed. */
  private async writeElsewhere(
    { id: agent_id }: AgentRow,
    actor: Member,
    { access, servers }: { access?: AgentAccess; servers?: McpServers | null },
    lease: Lease,
  ): Promise<string[]> {
    const changesAccess = async (only_narrow: boolean) =>
      access !== undefined && (await this.bus.command(changeGrant, { actor, agent_id, access, only_narrow })).changed;
    if (servers === undefined) return (await changesAccess(false)) ? ['access'] : [];

    // Access narrows before the servers change and widens after, so a failure in between shows nobody a secret.
    const narrowed = await changesAccess(true);
    await lease.renew();
    await this.bus.command(replaceAgentServers, { agent_id, servers, actor });
    await lease.renew();
    const widened = await changesAccess(false);
    return narrowed || widened ? ['mcp_config', 'access'] : ['mcp_config'];
  }

  /** Refuses the changes to settings that `revise` would, and saves nothing. */
  async check(agent: AgentRow, actor: Member, changes: Changes): Promise<void> {
    (await this.judge(agent, actor, changes)).settle(agent);
  }

  /** Asks the scheduler now, so that `settle` can apply the rules later to the locked row. */
  private async judge(seen: AgentRow, actor: Member, changes: Changes) {
    assertPublicHosts(changes.allowed_hosts);
    const moves = (changes.runtime_id ?? seen.runtime_id) !== seen.runtime_id;
    const current = await loadRuntime(this.bus, actor, seen.runtime_id);
    const runtime = moves ? await loadRuntime(this.bus, actor, changes.runtime_id!) : current;
    if (moves) assertMayPlaceOn(runtime, actor);
    const fallbacks = await loadFallbacks(this.bus, actor, changes.fallback_runtimes ?? seen.fallback_runtimes);
    const settle = (agent: AgentRow) => {
      const settings = withChanges(agent, changes);
      if (moves && changes.model === undefined && isLeftBehind(agent.model, current, runtime!)) settings.model = '';
      if (!changes.fallback_runtimes) settings.fallback_runtimes = inheritedFallbacks(settings, fallbacks);
      const changedHere = changedSettings(agent, settings);
      if (runtime) assertSuits(runtime, settings, changedHere);
      assertFallbacks(settings, fallbacks, actor, { settings: agent, changed: changedHere });
      return { settings, changedHere };
    };
    return { moves, runtime, settle };
  }

  /** Every saved change goes through here: it locks the agent, and makes the next revision. */
  edit(
    id: string,
    author: Author,
    decide: (agent: AgentRow, transaction: Transaction) => Edit | Promise<Edit>,
    lease?: Lease,
  ): Promise<AgentRow> {
    const { workspace_id } = author;
    const actor = author.kind && author;
    const save = async (agent: AgentRow, transaction: Transaction): Promise<AgentRow> => {
      const { columns, changed, event } = await decide(agent, transaction);
      if (changed.length === 0) return agent;

      const revision = agent.revision + 1;
      await transaction.manager
        .update(AgentRow, { id }, { ...columns, revision, updated_at: () => 'now()' })
        .catch(explainNameClash(columns.name ?? agent.name));
      Object.assign(agent, columns, { revision });
      await addRevision(transaction, agent, changed, actor?.user_id);
      if (event) transaction.emit(event, { workspace_id, actor }, { agent_id: id, revision });
      else transaction.emit('agent.updated', { workspace_id, actor }, { agent_id: id, revision, fields: changed });
      return agent;
    };
    return this.locks.withLock({ id, workspace_id }, save, lease);
  }

  /** The scheduler is told at once, so that the next call sees the agent's tasks moved or cancelled. If this fails, the event does it. */
  async tellScheduler(agent: AgentRow, actor: Member): Promise<void> {
    const { id: agent_id } = agent;
    await this.bus
      .command(followPlacement, { ...placementOf(agent), actor })
      .catch((err: unknown) =>
        this.bus.log.warn({ err, agent_id }, 'the scheduler will learn of this change from its event'),
      );
  }
}
