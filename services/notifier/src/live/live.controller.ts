import { Controller } from '@nestjs/common';
import { Bus, Handles, OnEvent } from '@retinue/bus';
import {
  changesOf,
  isAdmin,
  MAX_PAGE_SIZE,
  notifierHandlers,
  visibleGrants,
  watchWorkspace,
  type DomainEvent,
  type Member,
  type StreamRead,
  type WatchWorkspace,
  type WorkspaceChange,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Feeds } from './feeds.js';
import { readFeed } from './feeds.queries.js';

@Controller()
export class LiveController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly feeds: Feeds,
  ) {}

  @Handles(watchWorkspace)
  async watch(
    { workspace_id, since }: WatchWorkspace,
    actor: Member,
  ): Promise<StreamRead<WatchWorkspace, WorkspaceChange>> {
    const reader = { workspace_id, user_id: actor.user_id, is_admin: isAdmin(actor), since };
    const feed = await readFeed(this.store, reader);
    if (!feed) {
      // The stream needs a row, or a reset would pass it by.
      await this.feeds.add(workspace_id, [{ type: 'workspace' }]);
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

  @OnEvent(notifierHandlers.announce)
  announce(event: DomainEvent) {
    return this.feeds.add(event.workspace_id, changesOf(event));
  }

  @OnEvent(notifierHandlers.resetFeed)
  reset({ workspace_id }: DomainEvent<'workspace.restored'>) {
    return this.feeds.reset(workspace_id);
  }

  @OnEvent(notifierHandlers.closeFeed)
  close({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    return this.feeds.close(workspace_id);
  }

  private async withoutUnseenAgents(changes: WorkspaceChange[], actor: Member): Promise<WorkspaceChange[]> {
    const agent_ids = changes.flatMap(({ type, id }) => (type === 'agent' && id ? [id] : []));
    if (agent_ids.length === 0 || isAdmin(actor)) return changes;
    const seen = new Set((await this.bus.ask(visibleGrants, { actor, agent_ids })).map(({ agent_id }) => agent_id));
    return changes.filter(({ type, id }) => type !== 'agent' || !id || seen.has(id));
  }
}
