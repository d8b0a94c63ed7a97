import { isDeepStrictEqual } from 'node:util';
import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  allowed,
  causedBy,
  createSkill,
  DEFAULT_PAGE_SIZE,
  deleteSkill,
  getSkill,
  getSkillVersion,
  listSkills,
  manages,
  RetinueError,
  toPage,
  updateSkill,
  type CreateSkill,
  type Member,
  type PagedInWorkspace,
  type RunActor,
  type SkillRef,
  type SkillVersionRef,
  type UpdateSkill,
} from '@retinue/contracts';
import { readSkillMarkdown } from '@retinue/formats';
import { claimId, Store } from '@retinue/store';
import { MoreThan } from 'typeorm';
import { readBlob, readBlobs, type Manifest } from './blobs.js';
import { skillNotFound, SkillStore, summaryOf } from './skill-store.js';
import { SkillRow } from './skill.entity.js';
import { assertStorable } from './storable.js';

const withActions = <Skill extends { created_by: string }>(skill: Skill, actor: Member) => ({
  ...skill,
  can: allowed({ edit: manages(actor, skill.created_by) }),
});

@Controller()
export class SkillsController {
  constructor(
    private readonly store: Store,
    private readonly skillStore: SkillStore,
  ) {}

  @Handles(createSkill)
  async create(input: CreateSkill, actor: Member) {
    const { name } = input;
    const markdown = input.content?.trim()
      ? readSkillMarkdown(input.content, name)
      : { content: '', description: '', config: {} };
    const skill = assertStorable({
      name,
      config: input.config ?? markdown.config,
      content: markdown.content,
      description: input.description ?? markdown.description,
      files: [],
    });
    const { id } = claimId(input);
    return this.skillStore.view(await this.skillStore.create(id, skill, actor));
  }

  @Handles(listSkills)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace, actor: Member) {
    const rows = await this.store.manager.find(SkillRow, {
      where: { workspace_id, position: MoreThan(cursor) },
      order: { position: 'ASC' },
      take: limit + 1,
    });
    return toPage(
      rows.map((row) => withActions(summaryOf(row), actor)),
      limit,
    );
  }

  @Handles(getSkill)
  async get({ workspace_id, skill_id }: SkillRef, actor: Member) {
    return withActions(await this.skillStore.view(await this.skillStore.get(workspace_id, skill_id)), actor);
  }

  /** If none is given, the description follows the front matter's when that changes, and so does a config that came from there. */
  @Handles(updateSkill)
  async update({ skill_id, ...input }: UpdateSkill, actor: Member) {
    const current = await this.skillStore.getEditable(skill_id, actor);
    const { name } = input;
    if (input.content?.trim() === '') throw RetinueError.invalid('content', 'must not be blank');
    const markdown = input.content === undefined ? undefined : readSkillMarkdown(input.content, current.name);
    const before = markdown && (await readBlob(this.store, current.content_hash))!.toString();
    const earlier = before ? readSkillMarkdown(before, current.name) : undefined;
    const isRedescribed = markdown?.description && earlier?.description !== markdown.description;
    const description = input.description ?? (isRedescribed ? markdown.description : undefined);
    const config =
      input.config ?? (isDeepStrictEqual(current.config, earlier?.config ?? {}) ? markdown?.config : undefined);
    assertStorable({ name: name ?? current.name, description, config });
    const changes = { name, description, config, content: markdown?.content };
    return this.skillStore.view(await this.skillStore.update(skill_id, actor, () => changes, input.base_revision));
  }

  @Handles(deleteSkill)
  async delete({ skill_id }: SkillRef, actor: Member) {
    const skill = await this.skillStore.getEditable(skill_id, actor);
    await this.store.transaction(async (transaction) => {
      await transaction.manager.delete(SkillRow, { id: skill_id });
      transaction.emit('skill.deleted', causedBy(actor), { skill_id, name: skill.name });
    });
    return summaryOf(skill);
  }

  @Handles(getSkillVersion)
  async download({ workspace_id, hash }: SkillVersionRef, actor: Member | RunActor) {
    const isAllowed =
      actor.kind === 'run'
        ? actor.skill_hashes.includes(hash)
        : await this.store.manager.existsBy(SkillRow, { workspace_id, hash });
    const stored = isAllowed && (await readBlob(this.store, hash));
    if (!stored) throw skillNotFound();
    const manifest = JSON.parse(stored.toString()) as Manifest;
    const blobs = await readBlobs(
      this.store,
      manifest.files.map((file) => file.hash),
    );
    return {
      ...manifest,
      files: manifest.files.map((file) => ({ ...file, content: blobs.get(file.hash)!.toString('base64') })),
    };
  }
}
