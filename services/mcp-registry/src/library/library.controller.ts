import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  addMcpServer,
  causedBy,
  DEFAULT_PAGE_SIZE,
  importMcpServers,
  listMcpServers,
  removeMcpServer,
  RetinueError,
  toPage,
  updateMcpServer,
  type AddMcpServer,
  type ImportMcpServers,
  type MachineReason,
  type McpServer,
  type McpServerConfig,
  type McpServerRef,
  type Member,
  type PagedInWorkspace,
  type UpdateMcpServer,
} from '@retinue/contracts';
import { readMcpFile, readMcpServer, transportOf } from '@retinue/formats';
import { Keyring } from '@retinue/secrets';
import { claimId, insertIfNew, Store, violates, type Transaction } from '@retinue/store';
import { MoreThan } from 'typeorm';
import { Outbound } from '../outbound/outbound.js';
import { deliveryOf, holdsCredentials, machineReasonFor } from './delivery.js';
import { LIBRARY_CONFIG, LibraryServerRow } from './library-server.entity.js';
import { serverNotFound, viewServer, viewServers } from './server-views.js';

const MAX_CONFIG_BYTES = 32 * 1024;
const TOO_LARGE = `must be at most ${MAX_CONFIG_BYTES / 1024} KiB`;

const nameTaken = (name: string): RetinueError =>
  new RetinueError('mcp_server_name_taken', `The library already has a server named "${name}".`);
const fits = (config: McpServerConfig): boolean => Buffer.byteLength(JSON.stringify(config)) <= MAX_CONFIG_BYTES;

function readConfig(input: unknown, name: string): McpServerConfig {
  const config = readMcpServer(input, name, 'config');
  if (!fits(config)) throw RetinueError.invalid('config', TOO_LARGE);
  return config;
}

type Wishes = Pick<UpdateMcpServer, 'delivery' | 'open_to_all' | 'holds_credentials'>;

/** A judged configuration comes with how it is to reach a tool. */
interface Judged {
  config: McpServerConfig;
  machine_reason: MachineReason | null;
  holds_credentials: boolean;
  open_to_all?: boolean;
}

/** Keeps the workspace's shared servers. No reply holds a configuration. */
@Controller()
export class LibraryController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly outbound: Outbound,
  ) {}

  @Handles(listMcpServers)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace) {
    const rows = await this.store.manager.find(LibraryServerRow, {
      where: { workspace_id, position: MoreThan(cursor) },
      order: { position: 'ASC' },
      take: limit + 1,
    });
    return toPage(await viewServers(this.store, rows), limit);
  }

  @Handles(addMcpServer)
  async add(input: AddMcpServer, actor: Member) {
    const judged = await this.judge(readConfig(input.config, input.name), input);
    const { id } = claimId(input);
    const server = await this.store.transaction((transaction) =>
      this.insert(transaction, id, input.name, judged, actor),
    );
    if (!server) throw nameTaken(input.name);
    return server;
  }

  @Handles(importMcpServers)
  async import(input: ImportMcpServers, actor: Member) {
    const { servers, skipped } = readMcpFile(input.config, 'config');
    const named = await Promise.all(
      Object.entries(servers).map(
        async ([name, config]) => [name, fits(config) && (await this.judge(config))] as const,
      ),
    );
    return this.store.transaction(async (transaction) => {
      const imported: McpServer[] = [];
      for (const [name, judged] of named) {
        const server = judged && (await this.insert(transaction, randomUUID(), name, judged, actor));
        if (server) imported.push(server);
        else skipped.push({ name, reason: `${name} ${judged ? 'is in the library already' : TOO_LARGE}` });
      }
      return { imported, skipped };
    });
  }

  @Handles(updateMcpServer)
  update({ workspace_id, server_id, ...changes }: UpdateMcpServer, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const server = await transaction.manager.findOne(LibraryServerRow, {
        where: { id: server_id, workspace_id },
        lock: { mode: 'for_no_key_update' },
      });
      if (!server) throw serverNotFound();
      const view = async () => (await viewServer(transaction, workspace_id, server_id))!;
      const { name = server.name, open_to_all = server.open_to_all } = changes;
      const config = changes.config === undefined ? undefined : readConfig(changes.config, name);
      const delivery = changes.delivery ?? (server.machine_reason === 'chosen' ? 'machine' : undefined);
      const earlier = LIBRARY_CONFIG.open(this.keyring, server_id, server.sealed_config);
      const { machine_reason, ...judged } =
        (config ?? changes.delivery) ? await this.judge(config ?? earlier, { delivery }) : server;
      // A secret that an admin had to point out will not show after it is rotated either.
      const wasPointedOut = server.holds_credentials && !holdsCredentials(earlier);
      const holds_credentials =
        changes.holds_credentials ?? (wasPointedOut || (config ? judged : server).holds_credentials);
      const wanted = { name, open_to_all, machine_reason, holds_credentials };
      if (!config && isDeepStrictEqual({ ...server, ...wanted }, { ...server })) return view();
      const columns = { ...wanted, ...(config && this.columnsFor(server_id, config)), updated_at: () => 'now()' };
      await transaction.manager
        .update(LibraryServerRow, { id: server_id }, columns)
        .catch((error: unknown) => Promise.reject(violates(error, 'server_name') ? nameTaken(name) : error));
      transaction.emit('mcp_server.updated', causedBy(actor), {
        server_id,
        name,
        config_replaced: config !== undefined,
        delivery: deliveryOf(wanted),
        open_to_all,
      });
      return view();
    });
  }

  @Handles(removeMcpServer)
  remove({ workspace_id, server_id }: McpServerRef, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const server = await viewServer(transaction, workspace_id, server_id);
      if (!server) throw serverNotFound();
      await transaction.manager.delete(LibraryServerRow, { id: server_id });
      transaction.emit('mcp_server.removed', causedBy(actor), {
        server_id,
        name: server.name,
        agent_count: server.agent_count,
      });
      return server;
    });
  }

  private async judge(
    config: McpServerConfig,
    { delivery, holds_credentials, open_to_all }: Wishes = {},
  ): Promise<Judged> {
    return {
      config,
      machine_reason: await machineReasonFor(config, delivery, (url) => this.outbound.reach(url)),
      holds_credentials: holds_credentials ?? holdsCredentials(config),
      open_to_all,
    };
  }

  private columnsFor(id: string, config: McpServerConfig) {
    return { transport: transportOf(config), sealed_config: LIBRARY_CONFIG.seal(this.keyring, id, config) };
  }

  /** Returns nothing if another server has the name. */
  private async insert(transaction: Transaction, id: string, name: string, judged: Judged, actor: Member) {
    const { config, machine_reason, holds_credentials, open_to_all = false } = judged;
    const added = await insertIfNew(transaction, LibraryServerRow, {
      ...this.columnsFor(id, config),
      id,
      workspace_id: actor.workspace_id,
      name,
      machine_reason,
      holds_credentials,
      open_to_all,
    });
    if (added) transaction.emit('mcp_server.added', causedBy(actor), { server_id: id, name });
    return viewServer(transaction, actor.workspace_id, id);
  }
}
