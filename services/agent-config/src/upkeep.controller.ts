import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { agentConfigHandlers, RESEAL, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { reseal, Store } from '@retinue/store';
import { SEALED_ENV } from './variables/variables.js';

@Controller()
export class UpkeepController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
  ) {}

  @Answers(RESEAL['agent-config'])
  reseal({ key_id }: { key_id: string }) {
    return reseal(this.store, this.keyring, key_id, [SEALED_ENV]);
  }

  @OnEvent(agentConfigHandlers.forgetWorkspace)
  async forgetWorkspace({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    for (const table of ['agents', 'avatars', 'skills'])
      await this.store.longTransaction((sql) =>
        sql.query(`DELETE FROM ${table} WHERE workspace_id = $1`, [workspace_id]),
      );
  }
}
