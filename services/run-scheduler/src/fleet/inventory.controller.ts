import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  assertMayUse,
  bool,
  bytes,
  Field,
  inheritedServers,
  list,
  listRuntimeModels,
  listRuntimeSkills,
  message,
  Model,
  packRuntimeSkill,
  RuntimeSkill,
  text,
  type ListRuntimeModels,
  type Member,
  type QueryInput,
  type RuntimeRef,
} from '@retinue/contracts';
import { toolById } from '@retinue/harnesses';
import { Store } from '@retinue/store';
import { RuntimeRow } from './fleet.entity.js';
import { Questions } from './questions.js';
import { RuntimeViews } from './runtime-views.js';

class InheritedServer {
  @Field(text({ max: 200 })) name!: string;
  @Field(text({ max: 50 })) transport!: string;
  @Field(bool()) enabled!: boolean;
}

class ModelsAnswer {
  @Field(list(message(Model), { max: 2_000 })) models!: Model[];
}

class ServersAnswer {
  @Field(list(message(InheritedServer), { max: 1_000 })) servers!: InheritedServer[];
}

class SkillsAnswer {
  @Field(list(message(RuntimeSkill), { max: 5_000 })) skills!: RuntimeSkill[];
}

class PackedSkillAnswer {
  @Field(bytes()) archive!: string;
}

/** Asks what a runtime's tool has on its machine: models, MCP servers and skills. */
@Controller()
export class InventoryController {
  constructor(
    private readonly store: Store,
    private readonly views: RuntimeViews,
    private readonly questions: Questions,
  ) {}

  @Handles(listRuntimeModels)
  async models({ workspace_id, runtime_id, refresh }: ListRuntimeModels, actor: Member) {
    const runtime = await this.views.get(workspace_id, runtime_id);
    // An admin manages agents on others' runtimes, and has to choose their models.
    if (actor.role === 'member') assertMayUse(runtime, actor);
    if (toolById(runtime.provider)?.managesModel) return { managed_by_runtime: true, models: [] };
    const isUsable = runtime.models.length > 0 && (runtime.models_are_fresh || runtime.status === 'offline');
    if (isUsable && !refresh) return { managed_by_runtime: false, models: runtime.models };

    const { models } = await this.questions.ask(runtime, { about: 'models' }, ModelsAnswer);
    await this.store.manager.update(RuntimeRow, { id: runtime_id }, { models, models_read_at: () => 'now()' });
    return { managed_by_runtime: false, models };
  }

  @Handles(listRuntimeSkills)
  async skills({ workspace_id, runtime_id }: RuntimeRef, actor: Member) {
    const runtime = await this.views.get(workspace_id, runtime_id);
    assertMayUse(runtime, actor);
    return { items: (await this.questions.ask(runtime, { about: 'skills' }, SkillsAnswer)).skills };
  }

  /** Only its owner copies files off a machine, even from a public runtime. */
  @Answers(packRuntimeSkill)
  async packSkill({ actor, runtime_id, name }: QueryInput<typeof packRuntimeSkill>) {
    const runtime = await this.views.getOwned(runtime_id, actor);
    return (await this.questions.ask(runtime, { about: 'packed_skill', skill: name }, PackedSkillAnswer)).archive;
  }

  @Answers(inheritedServers)
  async servers({ workspace_id, runtime_id }: QueryInput<typeof inheritedServers>) {
    const runtime = await this.views.get(workspace_id, runtime_id);
    return runtime.runtime_mode === 'cloud'
      ? []
      : (await this.questions.ask(runtime, { about: 'mcp_servers' }, ServersAnswer)).servers;
  }
}
