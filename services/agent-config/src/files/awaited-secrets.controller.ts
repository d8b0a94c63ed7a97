import { Controller } from '@nestjs/common';
import { Bus, OnEvent } from '@retinue/bus';
import { agentConfigHandlers, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { Raw } from 'typeorm';
import { AgentRow } from '../agents/agent.entity.js';
import { AwaitedSecretsRow } from './awaited-secrets.entity.js';
import { awaitedSecrets, storedSecrets, without } from './secret-names.js';

const SECRET_FIELDS = new Set(['custom_env', 'mcp_config', 'mcp_assignments']);

@Controller()
export class AwaitedSecretsController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly keyring: Keyring,
  ) {}

  /** What has been set is awaited no more, so that taking it away later does not bring its name back. */
  @OnEvent(agentConfigHandlers.stopAwaitingSecrets)
  async stopAwaitingSecrets({ details: { agent_id, fields } }: DomainEvent<'agent.updated'>) {
    if (!fields.some((field) => SECRET_FIELDS.has(field))) return;
    const awaited = (await awaitedSecrets(this.store, [agent_id])).get(agent_id);
    if (!awaited) return;
    const [stored] = await storedSecrets(
      this.bus,
      this.keyring,
      await this.store.manager.findBy(AgentRow, { id: agent_id }),
    );
    if (!stored) return;
    // A file that has been applied meanwhile keeps the names that it gave.
    const unchanged = {
      agent_id,
      names: Raw((column) => `${column} = :awaited`, { awaited: JSON.stringify(awaited) }),
    };
    await this.store.manager.update(AwaitedSecretsRow, unchanged, { names: without(awaited, stored) });
  }
}
