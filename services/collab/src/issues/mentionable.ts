import { Injectable } from '@nestjs/common';
import { Store } from '@retinue/store';
import { IsNull } from 'typeorm';
import type { Mentionable } from '../comments/mentions.js';
import { Directory, type Caller } from '../directory.js';
import { SquadRow } from '../squads/squad.entity.js';
import { agentsWithTurnsOn } from '../turns/turns.queries.js';
import type { IssueRow } from './issue.entity.js';

@Injectable()
export class MentionableNames {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
  ) {}

  /**
   * Lists whom a typed name can mean: the members, the squads, the agents that the caller may run, and those that the
   * issue shows. Any other agent is left out, so that trying a name does not reveal one.
   */
  async on(issue: IssueRow, caller: Caller): Promise<Mentionable[]> {
    const [everyone, shown, squads] = await Promise.all([
      this.directory.everyone(caller),
      agentsWithTurnsOn(this.store, [issue.id]).then((ids) =>
        this.directory.lookUp(caller, [...ids, issue.assignee_id]),
      ),
      this.store.manager.find(SquadRow, {
        select: { id: true, name: true },
        where: { workspace_id: caller.workspace_id, archived_at: IsNull() },
      }),
    ]);
    const agents = new Map([...everyone.agents, ...shown.agents]);
    return [
      ...[...everyone.people].map(([id, { name }]): Mentionable => ({ type: 'member', id, name })),
      ...[...agents].map(([id, { name }]): Mentionable => ({ type: 'agent', id, name })),
      ...squads.map(({ id, name }): Mentionable => ({ type: 'squad', id, name })),
    ];
  }
}
