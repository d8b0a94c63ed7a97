import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { RESEAL, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { reseal, Store } from '@retinue/store';
import { SEALED_DISPATCH } from './dispatch/pick-up.js';
import { Cancellations } from './tasks/cancellations.js';

@Controller()
export class UpkeepController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly cancellations: Cancellations,
  ) {}

  @Answers(RESEAL['run-scheduler'])
  reseal({ key_id }: { key_id: string }) {
    return reseal(this.store, this.keyring, key_id, [SEALED_DISPATCH]);
  }

  @OnEvent(['workspace.deleted'])
  async forgetWorkspace({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    await this.cancellations.cancel(['t.workspace_id = $1', [workspace_id]], {
      error: 'Its workspace was deleted.',
      release: true,
    });
    await this.store.query('DELETE FROM messages WHERE task_id IN (SELECT id FROM tasks WHERE workspace_id = $1)', [
      workspace_id,
    ]);
    for (const table of ['tasks', 'lanes', 'runtimes', 'profiles'])
      await this.store.query(`DELETE FROM ${table} WHERE workspace_id = $1`, [workspace_id]);
  }
}
