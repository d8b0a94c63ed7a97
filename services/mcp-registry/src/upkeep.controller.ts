import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { mcpRegistryHandlers, RESEAL, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { reseal, Store } from '@retinue/store';
import { LessThan } from 'typeorm';
import { OWN_SERVERS, OwnServersRow } from './agents/own-servers.entity.js';
import { CONNECTION, IntegrationRow, SIGN_IN } from './integrations/integration.entity.js';
import { Renewals } from './integrations/renewals.js';
import { LIBRARY_CONFIG, LibraryServerRow } from './library/library-server.entity.js';

@Controller()
export class UpkeepController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly renewals: Renewals,
  ) {}

  @Answers(RESEAL['mcp-registry'])
  reseal({ key_id }: { key_id: string }) {
    return reseal(this.store, this.keyring, key_id, [OWN_SERVERS, LIBRARY_CONFIG, CONNECTION, SIGN_IN]);
  }

  /** Nobody acts through the account of someone who has gone. What was connected after the event is not theirs. */
  @OnEvent(mcpRegistryHandlers.lapseIntegrations)
  async lapseIntegrations({ workspace_id, created_at, details }: DomainEvent<'member.removed' | 'member.handed_over'>) {
    const earlier = { workspace_id, connected_by: details.user_id, updated_at: LessThan(created_at) };
    for (const { id } of await this.store.manager.findBy(IntegrationRow, { ...earlier, status: 'connected' }))
      await this.renewals.lapse(id);
  }

  @OnEvent(mcpRegistryHandlers.forgetWorkspace)
  async forgetWorkspace({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    for (const entity of [OwnServersRow, LibraryServerRow, IntegrationRow])
      await this.store.longTransaction(({ manager }) => manager.delete(entity, { workspace_id }));
  }
}
