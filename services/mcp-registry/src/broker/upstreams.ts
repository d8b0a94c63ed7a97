import { unescape } from 'node:querystring';
import { Injectable } from '@nestjs/common';
import { RetinueError, type McpServerConfig } from '@retinue/contracts';
import { Keyring, printedForms, secretsIn, secretsInUrl, tellingSecrets, tokenLikeIn } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { headersOf, isExpiring, type Connection } from '../integrations/connection.js';
import { Renewals } from '../integrations/renewals.js';
import { CONNECTION, LIBRARY_CONFIG } from '../sealed.js';
import { connectionFailed, discard, Outbound, type Incoming, type Outgoing } from './outbound.js';

/** Masking a shorter value would garble replies. */
const MIN_SECRET_LENGTH = 8;

/** A remote MCP server, with what proves that a request may use it. */
export interface Upstream {
  url: URL;
  transport: string;
  /** Adds the credentials. A 401 is thrown, since a tool that saw one would start a sign-in of its own. */
  send(outgoing: Outgoing): Promise<Incoming>;
  /** The credentials that have been sent, in each way that they may be printed, which a reply must not carry back. */
  secrets: Set<string>;
}

export interface Brokered extends Upstream {
  id: string;
  name: string;
  source: 'workspace' | 'integration';
}

interface Row extends Pick<Brokered, 'name' | 'source' | 'transport'> {
  sealed: string;
  /** This is the version of an integration's credentials. */
  version: number;
  is_connected: boolean;
}

const lowerCased = (headers: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));

/** Whatever its name, unless that says it is an id, which results need. */
const looksLikeToken = ([name, value]: [string, string]): boolean =>
  !/id$/i.test(name) && tokenLikeIn(value).length > 0;

const lapsed = (): RetinueError => connectionFailed("Its sign-in has lapsed. The agent's owner must reconnect it.");

/** Finds the servers that an agent may reach through the broker, and signs requests to them. */
@Injectable()
export class Upstreams {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly outbound: Outbound,
    private readonly renewals: Renewals,
  ) {}

  async find(agentId: string, id: string): Promise<Brokered> {
    const [row] = await this.store.query<Row>(
      `SELECT 'workspace' AS source, name, transport, sealed_config AS sealed, 0 AS version, true AS is_connected
       FROM assignments a JOIN library_servers s ON s.id = a.server_id
       WHERE a.agent_id = $1 AND a.server_id = $2 AND a.enabled AND s.machine_reason IS NULL
       UNION ALL
       SELECT 'integration', name, transport, sealed_connection, version, status = 'connected'
       FROM integrations WHERE agent_id = $1 AND id = $2 AND enabled`,
      [agentId, id],
    );
    if (!row) throw new RetinueError('forbidden', 'This agent has no such MCP server, or it is switched off.');
    if (!row.is_connected) throw lapsed();
    const upstream =
      row.source === 'workspace'
        ? this.withFixedCredentials(LIBRARY_CONFIG.open(this.keyring, id, row.sealed), row.transport)
        : this.integration(id, row);
    return { ...upstream, id, name: row.name, source: row.source };
  }

  withFixedCredentials({ url, headers = {} }: Pick<McpServerConfig, 'url' | 'headers'>, transport: string): Upstream {
    const secrets = new Set<string>();
    const send = async (outgoing: Outgoing) => {
      const incoming = await this.sendWith(headers, outgoing, secrets);
      if (!incoming) throw connectionFailed('It refused its credentials (401).');
      return incoming;
    };
    return { url: new URL(url!), transport, secrets, send };
  }

  private integration(id: string, { sealed, version, transport }: Row): Upstream {
    let held = { version, connection: CONNECTION.open(this.keyring, id, sealed) };
    const secrets = new Set<string>();
    const attempt = (outgoing: Outgoing) =>
      this.sendWith(headersOf(held.connection), outgoing, secrets, held.connection);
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
    return { url: new URL(held.connection.url), transport, secrets, send };
  }

  /** Returns nothing if the server refuses the credentials. */
  private async sendWith(
    headers: Record<string, string>,
    outgoing: Outgoing,
    secrets: Set<string>,
    connection?: Connection,
  ): Promise<Incoming | undefined> {
    const { href, username, password, pathname, search } = outgoing.url;
    const found = [
      ...tellingSecrets(Object.entries(headers)),
      ...secretsIn(Object.fromEntries(Object.entries(headers).filter(looksLikeToken))),
      ...secretsInUrl(href),
      // Whole, as error pages quote them. The part that looks like a token may be an id, which results need.
      ...[pathname, search].filter((part) => tokenLikeIn(part).length > 0),
      connection?.token ?? '',
    ];
    const login = (username || password) && Buffer.from(unescape(`${username}:${password}`)).toString('base64');
    for (const secret of [...found, login])
      if (secret.length >= MIN_SECRET_LENGTH) for (const form of printedForms(secret)) secrets.add(form);
    const incoming = await this.outbound.send({
      ...outgoing,
      headers: { ...(login && { authorization: `Basic ${login}` }), ...lowerCased(headers), ...outgoing.headers },
    });
    if (incoming.statusCode !== 401) return incoming;
    discard(incoming);
    return undefined;
  }
}
