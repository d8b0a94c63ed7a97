import { Injectable } from '@nestjs/common';
import { RetinueError } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { headersOf, isExpiring } from '../integrations/connection.js';
import { CONNECTION } from '../integrations/integration.entity.js';
import { Renewals } from '../integrations/renewals.js';
import { LIBRARY_CONFIG } from '../library/library-server.entity.js';
import { connectionFailed, Outbound, type Outgoing } from '../outbound/outbound.js';
import { sendSigned, withFixedCredentials, type Upstream } from '../outbound/upstream.js';
import { brokeredServers, type AgentServer, type BrokeredRow } from './upstreams.queries.js';

export interface Brokered extends Upstream {
  id: string;
  name: string;
  source: 'workspace' | 'integration';
  /** An OAuth sign-in asked for these scopes. */
  scope?: string;
}

const lapsed = (): RetinueError => connectionFailed("Its sign-in has lapsed. The agent's owner must reconnect it.");

/** Finds the servers that an agent may reach through the broker, and signs requests to them. */
@Injectable()
export class Upstreams {
  private readonly rows = new Batcher(async (asked: AgentServer[]) => {
    const rows = await brokeredServers(this.store, asked);
    return asked.map(({ agent_id, id }) => rows.find((row) => row.agent_id === agent_id && row.id === id));
  });

  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly outbound: Outbound,
    private readonly renewals: Renewals,
  ) {}

  async find(agentId: string, id: string): Promise<Brokered> {
    const row = await this.rows.add({ agent_id: agentId, id });
    if (!row) throw new RetinueError('forbidden', 'This agent has no such MCP server, or it is switched off.');
    if (!row.is_connected) throw lapsed();
    const upstream =
      row.source === 'workspace'
        ? withFixedCredentials(this.outbound, LIBRARY_CONFIG.open(this.keyring, id, row.sealed), row.transport)
        : this.integration(id, row);
    return { ...upstream, id, name: row.name, source: row.source };
  }

  private integration(id: string, { sealed, version, transport }: BrokeredRow): Upstream & Pick<Brokered, 'scope'> {
    let held = { version, connection: CONNECTION.open(this.keyring, id, sealed) };
    const secrets = new Set<string>();
    const attempt = (outgoing: Outgoing) =>
      sendSigned(this.outbound, headersOf(held.connection), outgoing, secrets, held.connection.token);
    const renew = async () =>
      (held = (await this.renewals.renew(id, held.version)) ?? (await Promise.reject(lapsed())));
    const send = async (outgoing: Outgoing) => {
      const renewsFirst = isExpiring(held.connection);
      if (renewsFirst) await renew();
      let incoming = await attempt(outgoing);
      if (!incoming && !renewsFirst) {
        await renew();
        incoming = await attempt(outgoing);
      }
      if (incoming) return incoming;
      await this.renewals.lapse(id, held.version);
      throw lapsed();
    };
    return { url: new URL(held.connection.url), transport, secrets, send, scope: held.connection.app?.scope };
  }
}
