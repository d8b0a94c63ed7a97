import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  causedBy,
  listIntegrationCatalogue,
  listIntegrations,
  removeIntegration,
  RetinueError,
  switchIntegration,
  type AgentRef,
  type IntegrationRef,
  type Member,
  type SwitchIntegration,
} from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { AgentGate, takesManagedMcp } from '../agents/agent-gate.js';
import { AgentIntegrations, findIntegration } from './agent-integrations.js';
import { CATALOGUE } from './catalogue.js';
import { CONNECTION, IntegrationRow } from './integration.entity.js';
import { OAuth } from './oauth.js';

/** Handles what anyone who sees or manages an agent can do with its integrations. */
@Controller()
export class IntegrationsController {
  constructor(
    private readonly bus: Bus,
    private readonly keyring: Keyring,
    private readonly gate: AgentGate,
    private readonly integrations: AgentIntegrations,
    private readonly oauth: OAuth,
  ) {}

  @Handles(listIntegrationCatalogue)
  catalogue() {
    return Promise.resolve({ items: CATALOGUE });
  }

  @Handles(listIntegrations)
  async list({ agent_id }: AgentRef, actor: Member) {
    const { runtime, owner_id } = await this.gate.reach(agent_id, actor);
    return {
      items: await this.integrations.of(agent_id),
      supported: takesManagedMcp(runtime),
      may_connect: owner_id === actor.user_id,
    };
  }

  @Handles(switchIntegration)
  async switch({ agent_id, integration_id, enabled }: SwitchIntegration, actor: Member) {
    let row!: IntegrationRow;
    await this.gate.change({ agent_id, actor, adds: false, field: 'integrations' }, async (transaction) => {
      row = await findIntegration(transaction, agent_id, integration_id);
      if (row.enabled === enabled) return false;
      if (enabled && row.connected_by !== actor.user_id)
        throw new RetinueError(
          'forbidden',
          "Only the agent's owner can switch an integration on: it acts through their account.",
        );
      await transaction.manager.update(IntegrationRow, { id: integration_id }, { enabled });
      const change = enabled ? 'enabled' : 'disabled';
      transaction.emit('agent.integration_changed', causedBy(actor), {
        agent_id,
        integration_id,
        name: row.name,
        change,
      });
      return true;
    });
    return { ...row, enabled };
  }

  @Handles(removeIntegration)
  async remove({ agent_id, integration_id }: IntegrationRef, actor: Member) {
    let row!: IntegrationRow;
    await this.gate.change({ agent_id, actor, adds: false, field: 'integrations' }, async (transaction) => {
      row = await findIntegration(transaction, agent_id, integration_id);
      await transaction.manager.delete(IntegrationRow, { id: integration_id });
      transaction.emit('agent.integration_changed', causedBy(actor), {
        agent_id,
        integration_id,
        name: row.name,
        change: 'removed',
      });
      return true;
    });
    await this.oauth
      .revoke(CONNECTION.open(this.keyring, integration_id, row.sealed_connection))
      .catch((err: unknown) =>
        this.bus.log.warn({ err, integration_id }, 'an erased token was not revoked at its service'),
      );
    return row;
  }
}
