import { Controller } from '@nestjs/common';
import { Answers, Bus, Handles } from '@retinue/bus';
import {
  isAdmin,
  MAX_PAGE_SIZE,
  noteChanges,
  visibleGrants,
  watchWorkspace,
  type ChangeNote,
  type Member,
  type QueryInput,
  type StreamRead,
  type WatchWorkspace,
  type WorkspaceChange,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Feed } from './feed.js';

@Controller()
export class LiveController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly feed: Feed,
  ) {}

  @Handles(watchWorkspace)
  async watch(
    { workspace_id, since }: WatchWorkspace,
    actor: Member,
  ): Promise<StreamRead<WatchWorkspace, WorkspaceChange>> {
    const [feed] = await this.store.query<{ head: number; floor: number; changes: WorkspaceChange[] }>(
      `SELECT head::float8, floor::float8, (SELECT coalesce(json_agg(change), '[]') FROM (
         SELECT position AS cursor, type, id, issue_id, chat_id, agent_id FROM changes
         WHERE workspace_id = $1 AND position > $2 AND (readers IS NULL OR $3 = ANY(readers) OR $4 AND admins_too)
         ORDER BY position LIMIT ${MAX_PAGE_SIZE}) change) AS changes
       FROM feeds WHERE workspace_id = $1`,
      [workspace_id, since, actor.user_id, isAdmin(actor)],
    );
    if (!feed) {
      // The stream needs a row, or a reset would pass it by.
      await this.feed.add(workspace_id, [{ type: 'workspace' }]);
      return { items: [], next: {}, more: true };
    }
    const { head, floor, changes } = feed;
    if (since === undefined || since < floor || since > head)
      return { items: [{ cursor: head, type: 'reset' }], next: { since: head }, more: false };
    const more = changes.length === MAX_PAGE_SIZE;
    return {
      items: await this.withoutUnseenAgents(changes, actor),
      next: { since: more ? changes.at(-1)!.cursor : head },
      more,
    };
  }

  @Answers(noteChanges)
  async note({ notes, missed }: QueryInput<typeof noteChanges>) {
    if (missed) await this.feed.resetAll();
    const byWorkspace = new Map<string, ChangeNote[]>(notes.map(({ workspace_id }) => [workspace_id, []]));
    for (const note of notes) byWorkspace.get(note.workspace_id)!.push(note);
    for (const [workspaceId, changes] of byWorkspace) await this.feed.add(workspaceId, changes);
    return null;
  }

  private async withoutUnseenAgents(changes: WorkspaceChange[], actor: Member): Promise<WorkspaceChange[]> {
    const agent_ids = changes.flatMap(({ type, id }) => (type === 'agent' && id ? [id] : []));
    if (agent_ids.length === 0 || isAdmin(actor)) return changes;
    const seen = new Set((await this.bus.ask(visibleGrants, { actor, agent_ids })).map(({ agent_id }) => agent_id));
    return changes.filter(({ type, id }) => type !== 'agent' || !id || seen.has(id));
  }
}
