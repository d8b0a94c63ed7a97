import { Controller, type OnModuleInit } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { auditHandlers, RESEAL, type DomainEvent } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { Keyring } from '@retinue/secrets';
import { reseal, Store } from '@retinue/store';
import { AuditSettings } from '../settings.js';
import { ENDPOINT } from './endpoint.js';

const FORGET_BATCH = 5_000;

@Controller()
export class UpkeepController implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly periodic: PeriodicWork,
    private readonly settings: AuditSettings,
  ) {}

  onModuleInit(): void {
    const interval = Math.min(this.settings.webhook_retention, 60_000);
    this.periodic.every(interval, 'forget old webhook deliveries', () => this.forgetOldDeliveries());
  }

  @Answers(RESEAL.audit)
  reseal({ key_id }: { key_id: string }) {
    return reseal(this.store, this.keyring, key_id, [ENDPOINT]);
  }

  @OnEvent(auditHandlers.forgetWorkspace)
  async forgetWorkspace(event: DomainEvent<'workspace.deleted'>) {
    await this.store.longTransaction((sql) =>
      sql.query('DELETE FROM webhooks WHERE workspace_id = $1', [event.workspace_id]),
    );
  }

  private async forgetOldDeliveries(): Promise<void> {
    let forgotten;
    do {
      forgotten = await this.store.query(
        `DELETE FROM deliveries WHERE id = ANY(ARRAY(
           SELECT id FROM deliveries WHERE ended_at < now() - $1 * interval '1 millisecond' LIMIT ${FORGET_BATCH} FOR UPDATE SKIP LOCKED))
         RETURNING 1`,
        [this.settings.webhook_retention],
      );
    } while (forgotten.length === FORGET_BATCH);
  }
}
