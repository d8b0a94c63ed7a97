import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { describeWorkspace, RetinueError } from '@retinue/contracts';
import { Store, type Sql } from '@retinue/store';
import { IntegrationRow } from './integration.entity.js';
import { Renewals } from './renewals.js';

const integrationNotFound = (): RetinueError =>
  new RetinueError('integration_not_found', 'The agent has no such integration.');

export async function findIntegration(sql: Sql, agentId: string, id: string): Promise<IntegrationRow> {
  const row = await sql.manager.findOneBy(IntegrationRow, { agent_id: agentId, id });
  if (!row) throw integrationNotFound();
  return row;
}

/** Reads an agent's integrations as they stand. */
@Injectable()
export class AgentIntegrations {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly renewals: Renewals,
  ) {}

  /** Nobody acts through the account of someone who has left the workspace, so theirs lapse here. */
  async of(agentId: string): Promise<IntegrationRow[]> {
    const rows = await this.store.manager.find(IntegrationRow, {
      where: { agent_id: agentId },
      order: { name: 'ASC' },
    });
    const connected = rows.filter(({ status }) => status === 'connected');
    if (connected.length === 0) return rows;
    const { people } = await this.bus.ask(describeWorkspace, {
      workspace_id: rows[0]!.workspace_id,
      user_id: null,
      user_ids: connected.map(({ connected_by }) => connected_by),
      agent_ids: [],
    });
    for (const row of connected) {
      if (people.some(({ id, is_member }) => id === row.connected_by && is_member)) continue;
      await this.renewals.lapse(row.id, row.version);
      row.status = 'lapsed';
    }
    return rows;
  }
}
