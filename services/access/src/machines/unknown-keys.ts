import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Batcher, PeriodicWork } from '@retinue/flow';
import { insertIfNew, Store } from '@retinue/store';
import { RequestStrategy } from 'nats';
import { Any } from 'typeorm';
import { CredentialIssuer } from './credential-issuer.js';
import { MachineRow } from './machine.entity.js';
import { RevokedKeyRow } from './revoked-key.entity.js';

/** Each connection is listed with its JWT, and a page has to fit in one message. */
const PAGE_SIZE = 1_000;
/** Nobody knows how many servers will answer, so a listing waits this long for them. */
const ANSWERS_MS = 500;
/** Services' users may not connect this way, and machines' users in no other. */
const MACHINE_LINK = 'websocket';

interface Connected {
  client: { user: string; client_type?: string };
}

interface ConnectionList {
  data?: { connections?: { authorized_user: string; type: string }[] };
}

/**
 * NATS admits every key that was ever issued and is not revoked. After a restore, the database knows nothing of those issued
 * since the backup, and so nobody could revoke them. Such a key is therefore revoked as soon as it shows itself.
 */
@Injectable()
export class UnknownKeys implements OnApplicationBootstrap {
  private readonly arrivals = new Batcher((keys: string[]) => this.revokeUnknown(keys));

  constructor(
    private readonly store: Store,
    private readonly issuer: CredentialIssuer,
    private readonly periodic: PeriodicWork,
  ) {}

  onApplicationBootstrap(): void {
    const { system, authority } = this.issuer;
    system.subscribe(
      `$SYS.ACCOUNT.${authority.accountKey}.CONNECT`,
      async (message) => {
        const { client } = message.json<Connected>();
        if (client.client_type === MACHINE_LINK) await this.arrivals.add(client.user);
      },
      'access',
    );
    // NATS announces a connection only to whoever listens at that moment.
    this.checkConnected().catch((err: unknown) => system.log.warn({ err }, 'connected machines were not checked'));
    this.periodic.every(60_000, 'check connected machines', () => this.checkConnected());
  }

  private async checkConnected(): Promise<void> {
    const { system, authority } = this.issuer;
    for (let offset = 0, hasMore = true; hasMore; offset += PAGE_SIZE) {
      const replies = await system.connection.requestMany(
        `$SYS.REQ.ACCOUNT.${authority.accountKey}.CONNZ`,
        JSON.stringify({ auth: true, offset, limit: PAGE_SIZE }),
        { strategy: RequestStrategy.Timer, maxWait: ANSWERS_MS },
      );
      hasMore = false;
      for await (const reply of replies) {
        const connections = reply.json<ConnectionList>().data?.connections ?? [];
        hasMore ||= connections.length === PAGE_SIZE;
        await this.revokeUnknown(
          connections.filter(({ type }) => type === MACHINE_LINK).map((one) => one.authorized_user),
        );
      }
    }
  }

  private async revokeUnknown(keys: string[]): Promise<void> {
    const machines = await this.store.manager.findBy(MachineRow, { public_key: Any(keys) });
    const known = new Set(machines.map(({ public_key }) => public_key));
    const unknown = keys.filter((key) => !known.has(key));
    if (unknown.length === 0) return;
    for (const public_key of unknown) await insertIfNew(this.store, RevokedKeyRow, { public_key });
    this.issuer.system.log.warn({ keys: unknown }, 'revoked the credentials of machines that are not enrolled');
    await this.issuer.announceNewRevocations();
  }
}
