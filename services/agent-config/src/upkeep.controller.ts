import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { agentConfigHandlers, RESEAL, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { reseal, Store } from '@retinue/store';
import { AgentRow } from './agents/agent.entity.js';
import { SEALED_ENV } from './agents/variables.js';
import { AvatarRow } from './avatars/avatar.entity.js';
import { SkillRow } from './skills/skill.entity.js';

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
    for (const entity of [AgentRow, AvatarRow, SkillRow])
      await this.store.longTransaction(({ manager }) => manager.delete(entity, { workspace_id }));
  }
}
