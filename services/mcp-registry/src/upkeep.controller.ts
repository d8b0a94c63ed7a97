import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { mcpRegistryHandlers, RESEAL, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { reseal, Store } from '@retinue/store';
import { CONNECTION, LIBRARY_CONFIG, OWN_SERVERS, SIGN_IN } from './sealed.js';

@Controller()
export class UpkeepController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
  ) {}

  @Answers(RESEAL['mcp-registry'])
  reseal({ key_id }: { key_id: string }) {
    return reseal(this.store, this.keyring, key_id, [OWN_SERVERS, LIBRARY_CONFIG, CONNECTION, SIGN_IN]);
  }

  @OnEvent(mcpRegistryHandlers.forgetWorkspace)
  async forgetWorkspace({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    for (const { table } of [OWN_SERVERS, LIBRARY_CONFIG, CONNECTION])
      await this.store.longTransaction((sql) =>
        sql.query(`DELETE FROM ${table} WHERE workspace_id = $1`, [workspace_id]),
      );
  }
}
