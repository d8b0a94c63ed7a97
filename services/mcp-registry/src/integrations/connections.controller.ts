import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  connectIntegration,
  finishConnection,
  reconnectIntegration,
  RetinueError,
  type ConnectIntegration,
  type FinishConnection,
  type Member,
  type ReconnectIntegration,
} from '@retinue/contracts';
import { hashToken, Keyring, mintToken } from '@retinue/secrets';
import { claimId, InTheFuture, Store, type Sql, type Transaction } from '@retinue/store';
import type { QueryDeepPartialEntity } from 'typeorm';
import { AgentGate, assertTakesMcp } from '../agents/agent-gate.js';
import { Outbound, Unreachable } from '../outbound/outbound.js';
import { ToolLists } from '../outbound/tool-lists.js';
import { withFixedCredentials } from '../outbound/upstream.js';
import { findIntegration } from './agent-integrations.js';
import { headersOf, type Connection, type SignIn } from './connection.js';
import { CONNECTION, IntegrationRow, SIGN_IN } from './integration.entity.js';
import { OAuth } from './oauth.js';
import { wantedServer } from './wanted-server.js';

const MAX_INTEGRATIONS = 20;

/** A connection is prepared with credentials that work now, or with a sign-in that will give some. */
type Prepared =
  { connection: Connection; warning?: string } | { signIn: SignIn; stateHash: Buffer; authorizationUrl: string };

/** A sign-in that was never finished holds no name and no place. */
async function assertHasRoom(sql: Sql, agentId: string, name: string): Promise<void> {
  const all = await sql.manager.findBy(IntegrationRow, { agent_id: agentId });
  const others = all.filter((other) => other.name !== name || other.status !== 'pending');
  if (others.some((other) => other.name === name))
    throw new RetinueError(
      'integration_name_taken',
      `The agent has an integration named "${name}". Reconnect it, or choose another name.`,
    );
  if (others.length >= MAX_INTEGRATIONS)
    throw RetinueError.invalid('agent_id', `has the ${MAX_INTEGRATIONS} integrations that an agent can have`);
}

/** Gives integrations their credentials, which only the agent's owner may do. */
@Controller()
export class ConnectionsController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly gate: AgentGate,
    private readonly oauth: OAuth,
    private readonly outbound: Outbound,
    private readonly toolLists: ToolLists,
  ) {}

  @Handles(connectIntegration)
  async connect(input: ConnectIntegration, actor: Member) {
    const { agent_id } = input;
    await this.assertMayConnect(agent_id, actor);
    const { service, url, name, transport } = wantedServer(input);
    await assertHasRoom(this.store, agent_id, name);
    const [id, connection] = [claimId(input).id, { url: url.href }];
    const prepared = await this.prepare(connection, transport, input, actor);
    return this.save({ id, agent_id }, prepared, actor, async (transaction) => {
      await assertHasRoom(transaction, agent_id, name);
      await transaction.manager.delete(IntegrationRow, { agent_id, name });
      await transaction.manager.insert(IntegrationRow, {
        id,
        workspace_id: actor.workspace_id,
        agent_id,
        name,
        service,
        host: url.host,
        transport,
        connected_by: actor.user_id,
        sealed_connection: CONNECTION.seal(this.keyring, id, connection),
      });
    });
  }

  @Handles(reconnectIntegration)
  async reconnect(input: ReconnectIntegration, actor: Member) {
    await this.assertMayConnect(input.agent_id, actor);
    const row = await findIntegration(this.store, input.agent_id, input.integration_id);
    const connection = CONNECTION.open(this.keyring, row.id, row.sealed_connection);
    return this.save(row, await this.prepare(connection, row.transport, input, actor), actor);
  }

  /** The state counts only from the person who began the sign-in, so nobody can be led to connect their account for another. */
  @Handles(finishConnection)
  async finish({ returned_url }: FinishConnection, actor: Member) {
    const returned = URL.parse(returned_url)?.searchParams;
    const state = returned?.get('state');
    if (!returned || !state) throw RetinueError.invalid('returned_url', 'must be the whole address, with its "state"');
    const row = await this.useUpState(state, actor);
    if (!row)
      throw new RetinueError(
        'integration_not_found',
        'This sign-in has expired, was used already, or was begun by someone else. Connect again.',
      );
    const signIn = SIGN_IN.open(this.keyring, row.id, row.sealed_sign_in!);
    const { url } = CONNECTION.open(this.keyring, row.id, row.sealed_connection);
    const connection = { url, app: signIn.app, scope: signIn.scope, grant: await this.oauth.finish(signIn, returned) };
    return (await this.save(row, { connection }, actor)).integration;
  }

  /** Returns the integration whose sign-in has this state. Of two calls that race, only one gets it. */
  private async useUpState(state: string, { workspace_id, user_id }: Member): Promise<IntegrationRow | null> {
    const begun = {
      state_hash: hashToken(state),
      workspace_id,
      connected_by: user_id,
      sign_in_expires_at: InTheFuture(),
    };
    const row = await this.store.manager.findOneBy(IntegrationRow, begun);
    const { affected } = await this.store.manager.update(IntegrationRow, begun, { state_hash: null });
    return affected ? row : null;
  }

  private async assertMayConnect(agentId: string, actor: Member): Promise<void> {
    const { runtime, owner_id } = await this.gate.reach(agentId, actor, true);
    if (owner_id !== actor.user_id)
      throw new RetinueError('forbidden', "Only an agent's owner can connect a service to it.");
    assertTakesMcp(runtime);
  }

  private async prepare(
    earlier: Connection,
    transport: string,
    { agent_id, token, header, client_id, client_secret, scope }: ConnectIntegration,
    { workspace_id }: Member,
  ): Promise<Prepared> {
    if (token && (client_id ?? scope))
      throw RetinueError.invalid('token', 'cannot be given with client_id or scope, which are for OAuth');
    if (header && !token) throw RetinueError.invalid('header', 'needs a token to carry');
    if (client_secret && !client_id) throw RetinueError.invalid('client_secret', 'needs its client_id');
    const url = new URL(earlier.url);
    await this.oauth.assertConfidential(url);
    if (token) return this.tried({ url: url.href, token, header: header ?? earlier.header }, transport);

    // The gateway reads from the state which page the browser returns to.
    const { token: state, hash: stateHash } = mintToken(`${workspace_id}.${agent_id}.`);
    const kept = earlier.app?.is_own ? { client: earlier.app.client, clientIssuer: earlier.app.issuer } : {};
    const app = client_id ? { client: { client_id, client_secret } } : kept;
    return {
      stateHash,
      ...(await this.oauth.begin({ url, transport }, { state, scope: scope ?? earlier.scope, ...app })),
    };
  }

  private async tried(connection: Connection, transport: string): Promise<Prepared> {
    try {
      await this.toolLists.of(
        withFixedCredentials(this.outbound, { url: connection.url, headers: headersOf(connection) }, transport),
      );
      return { connection };
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      return { connection, warning: `The token could not be tried. ${error.message}` };
    }
  }

  private async save(
    { id, agent_id }: Pick<IntegrationRow, 'id' | 'agent_id'>,
    prepared: Prepared,
    actor: Member,
    insert?: (transaction: Transaction) => Promise<void>,
  ) {
    let integration!: IntegrationRow;
    await this.gate.change({ agent_id, actor, adds: true, field: 'integrations' }, async (transaction) => {
      await insert?.(transaction);
      await transaction.manager.update(
        IntegrationRow,
        { id },
        { ...this.columnsFor(id, prepared), connected_by: actor.user_id },
      );
      integration = await findIntegration(transaction, agent_id, id);
      const change = 'connection' in prepared ? 'connected' : 'sign_in_begun';
      transaction.emit('agent.integration_changed', causedBy(actor), {
        agent_id,
        integration_id: id,
        name: integration.name,
        change,
      });
      return change === 'connected';
    });
    return 'connection' in prepared
      ? { integration, warning: prepared.warning }
      : { integration, authorization_url: prepared.authorizationUrl };
  }

  private columnsFor(id: string, prepared: Prepared): QueryDeepPartialEntity<IntegrationRow> {
    if ('signIn' in prepared)
      return {
        state_hash: prepared.stateHash,
        sealed_sign_in: SIGN_IN.seal(this.keyring, id, prepared.signIn),
        sign_in_expires_at: () => "now() + interval '15 minutes'",
      };
    const { connection } = prepared;
    return {
      status: 'connected',
      method: connection.token ? 'token' : 'oauth',
      sealed_connection: CONNECTION.seal(this.keyring, id, connection),
      version: () => 'version + 1',
      renewing_until: null,
      state_hash: null,
      sealed_sign_in: null,
      updated_at: () => 'now()',
    };
  }
}
