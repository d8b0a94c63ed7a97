import { Injectable } from '@nestjs/common';
import { until } from '@retinue/flow';
import { Keyring } from '@retinue/secrets';
import { OlderThan, Store } from '@retinue/store';
import { IsNull, Or } from 'typeorm';
import { withoutCredentials, type Connection } from './connection.js';
import { CONNECTION, IntegrationRow } from './integration.entity.js';
import { OAuth, REFRESH_MS, Refused } from './oauth.js';

const LEASE_MS = REFRESH_MS + 5_000;

interface Held {
  version: number;
  connection: Connection;
}

/**
 * A refresh token may work only once, so one caller among all replicas uses it, and the others wait for the result.
 * The lock is a lease: a transaction would hold a database connection for as long as the service cared to take.
 */
@Injectable()
export class Renewals {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly oauth: OAuth,
  ) {}

  /** Returns credentials newer than that version, or null if the integration has lapsed or is gone. */
  async renew(id: string, stale: number): Promise<Held | null> {
    const { row, isMine } = await until('a token to be renewed', () => this.leaseOrNews(id, stale), 2 * LEASE_MS);
    if (row?.status !== 'connected') return null;
    const connection = CONNECTION.open(this.keyring, id, row.sealed_connection);
    if (!isMine) return { version: row.version, connection };

    const { app, grant } = connection;
    try {
      if (!app || !grant?.refresh_token) throw new Refused(undefined);
      const renewed = { ...connection, grant: await this.oauth.refresh(app, grant.refresh_token) };
      await this.store.manager.update(
        IntegrationRow,
        { id, version: stale },
        { sealed_connection: CONNECTION.seal(this.keyring, id, renewed), version: stale + 1, renewing_until: null },
      );
    } catch (error) {
      if (!(error instanceof Refused)) {
        await this.store.manager.update(IntegrationRow, { id, version: stale }, { renewing_until: null });
        throw error;
      }
      await this.lapse(id, stale);
    }
    // It is read again, as the owner may have reconnected or removed it meanwhile.
    return this.renew(id, stale);
  }

  /** Erases the credentials, unless a version is given and is no longer the current one. */
  lapse(id: string, version?: number): Promise<void> {
    return this.store.transaction(async (transaction) => {
      const row = await transaction.manager.findOne(IntegrationRow, {
        where: { id, ...(version !== undefined && { version }), status: 'connected' },
        lock: { mode: 'pessimistic_write' },
      });
      if (!row) return;
      const { workspace_id, agent_id, name } = row;
      const kept = withoutCredentials(CONNECTION.open(this.keyring, id, row.sealed_connection));
      await transaction.manager.update(
        IntegrationRow,
        { id },
        {
          status: 'lapsed',
          sealed_connection: CONNECTION.seal(this.keyring, id, kept),
          version: row.version + 1,
          renewing_until: null,
          updated_at: () => 'now()',
        },
      );
      transaction.emit(
        'agent.integration_changed',
        { workspace_id },
        { agent_id, integration_id: id, name, change: 'lapsed' },
      );
    });
  }

  /** Returns nothing while another caller holds the lease. */
  private async leaseOrNews(id: string, stale: number) {
    const { manager } = this.store;
    const { affected } = await manager.update(
      IntegrationRow,
      { id, version: stale, renewing_until: Or(IsNull(), OlderThan('0 seconds')) },
      { renewing_until: () => `now() + interval '${LEASE_MS} ms'` },
    );
    const row = await manager.findOneBy(IntegrationRow, { id });
    if (row?.version !== stale) return { row, isMine: false };
    return affected ? { row, isMine: true } : undefined;
  }
}
