import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  agentNotFound,
  causedBy,
  getAgentEnv,
  HIDDEN_VALUE,
  readEnvFile,
  setAgentEnv,
  type AgentRef,
  type EnvFile,
  type Member,
  type SetAgentEnv,
} from '@retinue/contracts';
import { readDotenv } from '@retinue/formats';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { AgentEditor } from './agent-editor.js';
import { AgentRow } from './agent.entity.js';
import { mergeVariables, openVariables, sealVariables, variableChanges } from './variables.js';

@Controller()
export class VariablesController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly editor: AgentEditor,
  ) {}

  @Handles(getAgentEnv)
  async unlock({ workspace_id, agent_id }: AgentRef, actor: Member) {
    const agent = await this.store.manager.findOneBy(AgentRow, { id: agent_id, workspace_id });
    if (!agent) throw agentNotFound();
    const custom_env = openVariables(this.keyring, agent);
    await this.store.record('agent.env_unlocked', causedBy(actor), { agent_id, keys: Object.keys(custom_env) });
    return { agent_id, custom_env };
  }

  @Handles(readEnvFile)
  readFile({ content }: EnvFile) {
    return Promise.resolve({ custom_env: readDotenv(content, 'content') });
  }

  @Handles(setAgentEnv)
  async replace({ agent_id, custom_env }: SetAgentEnv, actor: Member) {
    let names: string[] = [];
    await this.editor.edit(agent_id, actor, (agent, transaction) => {
      const before = openVariables(this.keyring, agent);
      const after = mergeVariables(before, custom_env);
      names = Object.keys(after);
      const changes = variableChanges(before, after);
      // This is recorded even when nothing differs: that outcome would confirm a guessed value.
      transaction.emit('agent.env_changed', causedBy(actor), { agent_id, ...changes });
      const differs = Object.values(changes).some(({ length }) => length > 0);
      return { columns: sealVariables(this.keyring, agent_id, after), changed: differs ? ['custom_env'] : [] };
    });
    return { agent_id, custom_env: Object.fromEntries(names.map((name) => [name, HIDDEN_VALUE])) };
  }
}
