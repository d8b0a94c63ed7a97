import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  agentNotFound,
  changeGrant,
  followPlacement,
  nameKey,
  replaceAgentServers,
  RetinueError,
  type AgentAccess,
  type Member,
} from '@retinue/contracts';
import { Store, type Transaction } from '@retinue/store';
import { assertSkillsExist } from '../skills/bindings.js';
import { explainNameClash } from '../names.js';
import { AgentRow } from './agents.entity.js';
import { assertPublicHosts } from './allowed-hosts.js';
import { assertFallbacks, inheritedFallbacks, loadFallbacks } from './fallbacks.js';
import { addRevision } from './revisions.js';
import { assertMayPlaceOn, loadRuntime } from './runtime-choice.js';
import { changedSettings, withChanges, type Changes } from './settings.js';
import { assertSuits, isLeftBehind, serversFor } from './tool-fit.js';

export interface Edit {
  columns: Partial<AgentRow>;
  /** The names of what changed, here or in another service. None means no new revision. */
  changed: string[];
  event?: 'agent.archived' | 'agent.restored';
}

/** A member, or Retinue itself acting in a workspace. */
export type Author = Member | { workspace_id: string; kind?: undefined };

export interface Revise {
  changes: Changes;
  access?: AgentAccess;
  mcp_config?: unknown;
  base_revision?: number;
}

@Injectable()
export class AgentEditor {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
  ) {}

  /** Applies an update or a rollback, under the same checks, for someone who manages the agent. */
  async revise(seen: AgentRow, actor: Member, { changes, access, mcp_config, base_revision }: Revise): Promise<void> {
    const { id: agent_id, workspace_id } = seen;
    const { moves, runtime, settle } = await this.judge(seen, actor, changes);
    const servers = serversFor(runtime?.tool, mcp_config);
    await assertSkillsExist(this.store, workspace_id, changes.skill_ids);

    const saved = await this.edit(agent_id, actor, async (agent, transaction) => {
      const hasMoved =
        agent.runtime_id !== seen.runtime_id || !isDeepStrictEqual(agent.fallback_runtimes, seen.fallback_runtimes);
      if ((base_revision ?? agent.revision) !== agent.revision || hasMoved) {
        throw new RetinueError(
          'revision_stale',
          `The agent has changed meanwhile: it is at revision ${agent.revision}.`,
        );
      }
      const { settings, changedHere } = settle(agent);

      // The name is taken first and the other services are told last, so a refusal here leaves them untouched.
      const changed: string[] = changedHere;
      const name_key = nameKey(settings.name);
      if (name_key !== agent.name_key) {
        await transaction.manager
          .update(AgentRow, { id: agent_id }, { name_key })
          .catch(explainNameClash(settings.name));
      }
      const changesAccess = async (only_narrow: boolean) =>
        access && (await this.bus.command(changeGrant, { actor, agent_id, access, only_narrow })).changed;
      // Access narrows before the servers change and widens after, so a failure in between shows nobody a secret.
      const narrowed = servers !== undefined && (await changesAccess(true));
      if (servers !== undefined) {
        await this.bus.command(replaceAgentServers, { workspace_id, agent_id, servers, actor });
        changed.push('mcp_config');
      }
      if ((await changesAccess(false)) || narrowed) changed.push('access');
      return { columns: settings, changed };
    });
    if (moves || changes.fallback_runtimes || changes.budget || changes.network) await this.tellScheduler(saved, actor);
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
  ): Promise<AgentRow> {
    const { workspace_id } = author;
    const actor = author.kind && author;
    return this.store.transaction(async (transaction) => {
      const [agent] = await transaction.query<AgentRow>(
        'SELECT * FROM agents WHERE id = $1 AND workspace_id = $2 FOR UPDATE',
        [id, workspace_id],
      );
      if (!agent) throw agentNotFound();
      const { columns, changed, event } = await decide(agent, transaction);
      if (changed.length === 0) return agent;

      const revision = agent.revision + 1;
      await transaction.manager.update(AgentRow, { id }, { ...columns, revision, updated_at: () => 'now()' });
      Object.assign(agent, columns, { revision });
      await addRevision(transaction, agent, changed, actor?.user_id);
      if (event) transaction.emit(event, { workspace_id, actor }, { agent_id: id, revision });
      else transaction.emit('agent.updated', { workspace_id, actor }, { agent_id: id, revision, fields: changed });
      return agent;
    });
  }

  /** So that the next call sees the agent's tasks moved or cancelled. If this fails, the event does it. */
  async tellScheduler(agent: AgentRow, actor: Member): Promise<void> {
    const {
      id: agent_id,
      workspace_id,
      runtime_id,
      fallback_runtimes,
      budget,
      network,
      max_concurrent_tasks,
      revision,
      archived_at,
    } = agent;
    await this.bus
      .command(followPlacement, {
        agent_id,
        workspace_id,
        runtime_id,
        fallback_runtimes,
        budget,
        network,
        max_concurrent_tasks,
        revision,
        archived: archived_at !== null,
        actor,
      })
      .catch((err: unknown) =>
        this.bus.log.warn({ err, agent_id }, 'the scheduler will learn of this change from its event'),
      );
  }
}
