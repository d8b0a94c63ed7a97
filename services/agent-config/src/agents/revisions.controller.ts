import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  DEFAULT_PAGE_SIZE,
  diffRevisions,
  listRevisions,
  RetinueError,
  rollBackAgent,
  toPage,
  type DiffRevisions,
  type Json,
  type ListRevisions,
  type Member,
  type RevisionRef,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { And, LessThan, LessThanOrEqual, MoreThan } from 'typeorm';
import { AgentEditor } from './agent-editor.js';
import { AgentViews } from './agent-views.js';
import { inheritedFallbacks, loadFallbacks } from './fallbacks.js';
import { RevisionRow } from './revision.entity.js';
import { loadRuntime } from './runtime-choice.js';
import { changedSettings, DEFAULT_SETTINGS, isSetting, withChanges, type Settings } from './settings.js';

/** A cursor may be larger than the column's type allows. */
const MAX_REVISION = 2 ** 31 - 1;

/** Only an agent's managers see its revisions: its past may hold what someone has since thought better of sharing. */
@Controller()
export class RevisionsController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly editor: AgentEditor,
    private readonly views: AgentViews,
  ) {}

  @Handles(listRevisions)
  async list({ agent_id, cursor, limit = DEFAULT_PAGE_SIZE }: ListRevisions, actor: Member) {
    await this.views.findManaged(agent_id, actor);
    const rows = await this.store.manager.find(RevisionRow, {
      select: { agent_id: true, revision: true, changed: true, author_id: true, created_at: true },
      where: { agent_id, ...(cursor && { revision: LessThan(Math.min(Number(cursor), MAX_REVISION)) }) },
      order: { revision: 'DESC' },
      take: limit + 1,
    });
    return toPage(
      rows.map((row) => ({ ...row, position: row.revision })),
      limit,
    );
  }

  @Handles(diffRevisions)
  async diff({ agent_id, revision: from, ...input }: DiffRevisions, actor: Member) {
    const { agent } = await this.views.findManaged(agent_id, actor);
    const { to = agent.revision } = input;
    const [before, after] = await Promise.all([this.settingsAt(agent_id, from), this.settingsAt(agent_id, to)]);
    const between = await this.store.manager.find(RevisionRow, {
      select: { revision: true, changed: true },
      where: { agent_id, revision: And(MoreThan(Math.min(from, to)), LessThanOrEqual(Math.max(from, to))) },
    });
    return {
      from,
      to,
      changes: changedSettings(before, after).map((field) => ({
        field,
        before: before[field] as Json,
        after: after[field] as Json,
      })),
      also_changed: [...new Set(between.flatMap(({ changed }) => changed))]
        .filter((field) => !isSetting(field))
        .toSorted(),
    };
  }

  @Handles(rollBackAgent)
  async rollBack({ agent_id, revision }: RevisionRef, actor: Member) {
    const { agent } = await this.views.findForChange(agent_id, actor);
    const changes = await this.settingsAt(agent_id, revision);
    // If its runtime of that time has been deleted, the agent stays where it is.
    if (!(await loadRuntime(this.bus, actor, changes.runtime_id))) changes.runtime_id = agent.runtime_id;
    changes.fallback_runtimes = inheritedFallbacks(
      changes,
      await loadFallbacks(this.bus, actor, changes.fallback_runtimes),
    );
    await this.editor.revise(agent, actor, { changes });
    return this.views.get(agent_id, actor);
  }

  private async settingsAt(agentId: string, revision: number): Promise<Settings> {
    const row = await this.store.manager.findOneBy(RevisionRow, { agent_id: agentId, revision });
    if (!row) throw new RetinueError('revision_not_found', `The agent has no revision ${revision}.`);
    return withChanges(DEFAULT_SETTINGS, row.settings);
  }
}
