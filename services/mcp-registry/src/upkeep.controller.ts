import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { mcpRegistryHandlers, RESEAL, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { reseal, Store } from '@retinue/store';
import { OWN_SERVERS, OwnServersRow } from './agents/own-servers.entity.js';
import { CONNECTION, IntegrationRow, SIGN_IN } from './integrations/integration.entity.js';
import { LIBRARY_CONFIG, LibraryServerRow } from './library/library-server.entity.js';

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
    for (const entity of [OwnServersRow, LibraryServerRow, IntegrationRow])
      await this.store.longTransaction(({ manager }) => manager.delete(entity, { workspace_id }));
  }
}
