import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  createAgent,
  getAgent,
  listAgents,
  updateAgent,
  type AgentRef,
  type CreateAgent,
  type ListAgents,
  type Member,
  type UpdateAgent,
} from '@retinue/contracts';
import { AgentCreator } from './agent-creator.js';
import { AgentEditor } from './agent-editor.js';
import { AgentViews } from './agent-views.js';

@Controller()
export class AgentsController {
  constructor(
    private readonly creator: AgentCreator,
    private readonly editor: AgentEditor,
    private readonly views: AgentViews,
  ) {}

  @Handles(createAgent)
  async create(input: CreateAgent, actor: Member) {
    return this.views.get(await this.creator.create(input, actor), actor);
  }

  @Handles(updateAgent)
  async update(input: UpdateAgent, actor: Member) {
    await this.editor.update(input, actor);
    return this.views.get(input.agent_id, actor);
  }

  @Handles(getAgent)
  get({ agent_id }: AgentRef, actor: Member) {
    return this.views.get(agent_id, actor);
  }

  @Handles(listAgents)
  list(input: ListAgents, actor: Member) {
    return this.views.list(input, actor);
  }
}
