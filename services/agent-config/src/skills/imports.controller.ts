import { Controller } from '@nestjs/common';
import { Bus, Handles, type WithFile } from '@retinue/bus';
import {
  importSkill,
  packRuntimeSkill,
  refreshSkill,
  RetinueError,
  type ImportSkill,
  type Member,
  type RefreshSkill,
  type SkillImport,
} from '@retinue/contracts';
import { fetchSkill, readAllowedNetworks } from '@retinue/fetching';
import { readSkillUpload, type SkillBundle } from '@retinue/formats';
import { claimId } from '@retinue/store';
import { underFreeName, withSuffix } from '../names.js';
import { ImportSettings } from '../settings.js';
import { skillNameTaken, SkillStore, summaryOf } from './skill-store.js';
import { assertStorable } from './storable.js';

@Controller()
export class ImportsController {
  private readonly allowedNetworks: string[];

  constructor(
    private readonly bus: Bus,
    private readonly skillStore: SkillStore,
    settings: ImportSettings,
  ) {
    this.allowedNetworks = readAllowedNetworks(settings.fetch_allowed_networks);
  }

  @Handles(importSkill)
  async import(input: WithFile<ImportSkill, 'file'>, actor: Member): Promise<SkillImport> {
    const { workspace_id, on_conflict = 'fail' } = input;
    const { id, repeated } = claimId(input);
    const earlier = repeated && (await this.skillStore.find(workspace_id, { id }));
    if (earlier) return { status: 'created', skill: summaryOf(earlier) };

    const skill = { ...assertStorable(await this.read(input, actor)), source_url: input.url ?? null };
    const clash = await this.skillStore.find(workspace_id, { name: skill.name });
    if (!clash) return { status: 'created', skill: summaryOf(await this.skillStore.create(id, skill, actor)) };

    const existing_skill = summaryOf(clash);
    switch (on_conflict) {
      case 'fail':
        throw skillNameTaken(skill.name);
      case 'skip':
        return { status: 'skipped', reason: skillNameTaken(skill.name).message, existing_skill };
      case 'overwrite':
        if (clash.created_by !== actor.user_id)
          throw new RetinueError('forbidden', "Only a skill's creator can overwrite it by an import.");
        return { status: 'updated', skill: summaryOf(await this.skillStore.update(clash.id, actor, () => skill)) };
      case 'rename': {
        const renamed = await underFreeName(
          (attempt) => withSuffix(skill.name, `-${attempt + 1}`),
          async (key) => (await this.skillStore.find(workspace_id, { name: key })) !== null,
          (name) => this.skillStore.create(id, { ...skill, name }, actor),
        );
        return {
          status: 'created',
          skill: summaryOf(renamed),
          existing_skill,
        };
      }
    }
  }

  @Handles(refreshSkill)
  async refresh({ skill_id, github_token }: RefreshSkill, actor: Member) {
    const { name, source_url } = await this.skillStore.getEditable(skill_id, actor);
    if (!source_url) throw new RetinueError('skill_not_refreshable', 'This skill was not imported from a URL.');
    const skill = assertStorable({ ...(await this.fetch(source_url, github_token)), name });
    return this.skillStore.view(await this.skillStore.update(skill_id, actor, () => skill));
  }

  private fetch(url: string, githubToken?: string): Promise<SkillBundle> {
    return fetchSkill(url, { allowedNetworks: this.allowedNetworks, githubToken });
  }

  private async read(
    { url, github_token, file, file_name = 'skill', runtime_id, runtime_skill }: WithFile<ImportSkill, 'file'>,
    actor: Member,
  ): Promise<SkillBundle> {
    if ([url, file, runtime_id].filter((source) => source !== undefined).length !== 1) {
      throw RetinueError.invalid('url', 'or file or runtime_id is required, and only one of them');
    }
    if (url !== undefined) return this.fetch(url, github_token);
    if (file !== undefined) return readSkillUpload(await file.bytes(), file_name, 'file');
    if (runtime_skill === undefined) throw RetinueError.invalid('runtime_skill', 'is required with runtime_id');
    const archive = await this.bus.ask(packRuntimeSkill, { actor, runtime_id: runtime_id!, name: runtime_skill });
    return readSkillUpload(Buffer.from(archive, 'base64'), runtime_skill, 'runtime_skill');
  }
}
