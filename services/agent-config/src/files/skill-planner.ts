import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { deleteSkill, manages, nameKey, RetinueError } from '@retinue/contracts';
import { quoted, sortedKeys, writeSkill, type AgentFolder, type SkillBundle } from '@retinue/formats';
import { Store } from '@retinue/store';
import { hashOf, readBlob } from '../skills/blobs.js';
import { SkillStore } from '../skills/skill-store.js';
import { assertStorable } from '../skills/storable.js';
import { patchOf, type Planning, type Step } from './plan.js';
import type { Snapshot } from './snapshot.js';
import type { StoredSkill } from './snapshot.queries.js';
import { bundleOf, ownFiles } from './stored-skills.js';

/** This holds every skill that there will be, by the key of its name. A new one has its id already. */
export type SkillIndex = Map<string, { id: string; name: string; isInFolder: boolean }>;

const withLineFeeds = (text: string): string => text.replaceAll('\r\n', '\n');

@Injectable()
export class SkillPlanner {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly skillStore: SkillStore,
  ) {}

  async plan(planning: Planning, { skills }: AgentFolder, snapshot: Snapshot): Promise<SkillIndex> {
    const index: SkillIndex = new Map(
      [...snapshot.skills.values()].map(({ id, name }) => [nameKey(name), { id, name, isInFolder: false }]),
    );
    await planning.consider(skills, async ({ path, ...read }) => {
      const skill = assertStorable(read);
      const known = index.get(nameKey(skill.name));
      if (known?.isInFolder)
        throw RetinueError.invalid('name', `${quoted(skill.name)} is that of another skill in the folder`);
      const id = known?.id ?? randomUUID();
      index.set(nameKey(skill.name), { id, name: skill.name, isInFolder: true });
      return this.stepFor(id, skill, path.replace('skills/', ''), snapshot);
    });
    return index;
  }

  /** @param inUse The ids of the skills that agents will still have. */
  prune(planning: Planning, index: SkillIndex, inUse: Set<string>, { skills, actor }: Snapshot): void {
    for (const { id, name, hash, created_by } of skills.values()) {
      if (index.get(nameKey(name))!.isInFolder || !manages(actor, created_by)) continue;
      if (inUse.has(id))
        planning.notes.push({ path: 'skills', message: `The skill ${quoted(name)} is kept, since an agent has it.` });
      else {
        const run = () => this.bus.call(deleteSkill, { workspace_id: actor.workspace_id, skill_id: id }, actor);
        planning.steps.push({ kind: 'skill', name, action: 'delete', stage: 'deleting', identity: [id, hash], run });
      }
    }
  }

  private async stepFor(
    id: string,
    skill: SkillBundle,
    folderName: string,
    { skills, actor }: Snapshot,
  ): Promise<Step | undefined> {
    const stored = skills.get(id);
    const { name, description, config, content } = skill;
    const listing = skill.files.map(({ path, executable, content: bytes }) => [path, executable, hashOf(bytes)]);
    const step = { kind: 'skill', name, stage: 'skills' } as const;
    const identity = [
      stored?.id,
      stored?.hash,
      stored?.config,
      description,
      sortedKeys(config),
      hashOf(content),
      listing,
    ];
    const patch = async () =>
      patchOf(stored ? writeSkill(await bundleOf(this.store, stored), folderName) : [], writeSkill(skill, folderName));
    if (!stored)
      return {
        ...step,
        action: 'create',
        identity,
        patch,
        run: () => this.skillStore.create(id, skill, actor),
      };

    const isSame = isDeepStrictEqual(
      [name, description, config, listing],
      [
        stored.name,
        stored.description,
        stored.config,
        ownFiles(stored).map(({ path, executable, hash }) => [path, executable, hash]),
      ],
    );
    if (isSame && (await this.hasContent(stored, content))) return undefined;
    await this.skillStore.getEditable(id, actor);
    const run = async (): Promise<void> => {
      await this.skillStore.update(id, actor, (_, { hash }) => {
        if (hash !== stored.hash) throw new RetinueError('plan_stale', 'The skill has changed meanwhile.');
        return skill;
      });
    };
    return { ...step, action: 'update', identity, patch, run };
  }

  /** A checkout on Windows changes the line ends of SKILL.md, and nothing else about it. */
  private async hasContent({ content_hash }: StoredSkill, content: string): Promise<boolean> {
    if (hashOf(content) === content_hash) return true;
    return withLineFeeds((await readBlob(this.store, content_hash))!.toString()) === withLineFeeds(content);
  }
}
