import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Bus, NatsAuthority } from '@retinue/bus';
import { RetinueError } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { Store } from '@retinue/store';
import { Any } from 'typeorm';
import { AccessSettings } from '../settings.js';
import { RevokedKeyRow } from './revoked-key.entity.js';

/** Mints machines' NATS users, and tells NATS which of them are revoked. */
@Injectable()
export class CredentialIssuer implements OnModuleInit, OnModuleDestroy {
  readonly authority: NatsAuthority;
  /** This connection is in NATS's system account. */
  system!: Bus;

  constructor(
    private readonly settings: AccessSettings,
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly periodic: PeriodicWork,
  ) {
    this.authority = new NatsAuthority({
      operator: settings.nats_operator_seed,
      system: settings.nats_system_seed,
      account: settings.nats_account_seed,
    });
  }

  async onModuleInit(): Promise<void> {
    const { nats_url, nats_system_credentials } = this.settings;
    this.system = await Bus.connect(
      'access-system',
      { nats_url, nats_credentials: nats_system_credentials },
      this.bus.log,
    );
    await this.announceRevocations();
    this.periodic.every(5_000, 'announce missed revocations', () => this.announceNewRevocations());
    // This also mends a NATS server that lost its resolver's files, or was configured afresh.
    this.periodic.every(60_000, 'repeat revocations', () => this.announceRevocations());
  }

  async onModuleDestroy(): Promise<void> {
    await this.system.close();
  }

  async announceNewRevocations(): Promise<void> {
    if (await this.store.manager.existsBy(RevokedKeyRow, { announced: false })) await this.announceRevocations();
  }

  /** NATS closes the revoked users' connections as it takes the re-signed account. */
  private announceRevocations(): Promise<void> {
    return this.store.transaction(async (transaction) => {
      // Replicas take turns, or one could replace a newer list with its older one.
      await transaction.lock('revocations');
      const keys = (await transaction.manager.find(RevokedKeyRow)).map(({ public_key }) => public_key);
      if (keys.length === 0) return;
      // A key is never issued twice, so it is revoked for all time, whatever the clocks say.
      const jwt = await this.authority.accountJwt(Object.fromEntries(keys.map((key) => [key, 2 ** 32])));
      const subject = `$SYS.REQ.ACCOUNT.${this.authority.accountKey}.CLAIMS.UPDATE`;
      const reply = await this.system.connection.request(subject, jwt, { timeout: 5_000 });
      const { error } = reply.json<{ error?: { description: string } }>();
      if (error)
        throw new RetinueError('unavailable', `NATS refused the list of revoked machines: ${error.description}`);
      await transaction.manager.update(RevokedKeyRow, { announced: false, public_key: Any(keys) }, { announced: true });
    });
  }
}
