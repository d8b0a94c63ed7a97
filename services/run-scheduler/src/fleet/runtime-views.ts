import { Injectable } from '@nestjs/common';
import {
  allowed,
  DEFAULT_PAGE_SIZE,
  isAdmin,
  mayUse,
  RetinueError,
  runtimeNotFound,
  toPage,
  type Member,
  type Page,
  type PagedInWorkspace,
  type Runtime,
} from '@retinue/contracts';
import { canHideSkills, toolById } from '@retinue/harnesses';
import { Store } from '@retinue/store';
import { readRuntimes, type RuntimeView } from './runtimes.queries.js';

function withTool(runtime: RuntimeView): RuntimeView {
  const tool = toolById(runtime.provider);
  return {
    ...runtime,
    launch_header: `${runtime.command_name ?? tool?.executable} (${tool?.protocol.name})`,
    tool_info: {
      label: tool?.label ?? runtime.provider,
      takes_mcp_servers: tool?.managedMcp === true,
      manages_model: tool?.managesModel === true,
      thinking_levels: Array.isArray(tool?.thinkingLevels) ? tool.thinkingLevels : [],
      hides_skills: tool !== undefined && canHideSkills(tool),
      hides_mcp_servers: tool?.ownServers !== undefined,
    },
  };
}

/** A cloud runtime is its workspace's: whoever made its join token may be an admin no longer. */
const owns = (actor: Member, { runtime_mode, owner_id }: Runtime): boolean =>
  runtime_mode === 'cloud' ? isAdmin(actor) : owner_id === actor.user_id;

const actionsOn = (runtime: Runtime, actor: Member) =>
  allowed({
    use: mayUse(runtime, actor),
    manage: isAdmin(actor) || owns(actor, runtime),
    share: owns(actor, runtime) && runtime.runtime_mode === 'local',
    copy_skills: owns(actor, runtime),
  });

@Injectable()
export class RuntimeViews {
  constructor(private readonly store: Store) {}

  async list(
    { workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace,
    actor: Member,
  ): Promise<Page<Runtime>> {
    const rows = await readRuntimes(this.store, workspace_id, { after: cursor, limit: limit + 1 });
    return toPage(
      rows.map((row) => ({ ...withTool(row), can: actionsOn(row, actor) })),
      limit,
    );
  }

  async find(workspaceId: string, id: string): Promise<RuntimeView | undefined> {
    return (await readRuntimes(this.store, workspaceId, { id })).map(withTool)[0];
  }

  async get(workspaceId: string, id: string): Promise<RuntimeView> {
    return (await this.find(workspaceId, id)) ?? Promise.reject(runtimeNotFound());
  }

  async getManaged(id: string, actor: Member): Promise<RuntimeView> {
    const runtime = await this.get(actor.workspace_id, id);
    if (!actionsOn(runtime, actor).includes('manage'))
      throw new RetinueError('forbidden', "Only a runtime's owner and admins can do this.");
    return runtime;
  }

  async getOwned(id: string, actor: Member): Promise<RuntimeView> {
    const runtime = await this.get(actor.workspace_id, id);
    if (!owns(actor, runtime)) throw new RetinueError('forbidden', "Only a runtime's owner can do this.");
    return runtime;
  }
}
