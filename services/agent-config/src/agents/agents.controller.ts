import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  copyAgent,
  createAgent,
  getAgent,
  listAgents,
  updateAgent,
  type AgentRef,
  type CopyAgent,
  type CreateAgent,
  type ListAgents,
  type Member,
  type UpdateAgent,
} from '@retinue/contracts';
import { requestedAccess } from './access-request.js';
import { AgentCreator } from './agent-creator.js';
import { AgentEditor } from './agent-editor.js';
import { AgentViews } from './agent-views.js';
import { assertAvatar } from './settings.js';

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

  @Handles(copyAgent)
  async copy(input: CopyAgent, actor: Member) {
    return this.views.get(await this.creator.copy(input, actor), actor);
  }

  @Handles(updateAgent)
  async update(input: UpdateAgent, actor: Member) {
    const { agent, view } = await this.views.findForChange(input.agent_id, actor);
    const { base_revision } = input;
    const mcp_config = input.mcp_config === null && !view.mcp_config_redacted ? undefined : input.mcp_config;
    assertAvatar(input.avatar_url, agent.avatar_url);
    await this.editor.revise(agent, actor, {
      changes: input,
      access: requestedAccess(input),
      mcp_config,
      base_revision,
    });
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
