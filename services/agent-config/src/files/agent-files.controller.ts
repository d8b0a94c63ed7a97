import { setImmediate } from 'node:timers/promises';
import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  applyAgents,
  downloadAgents,
  exportAgents,
  planAgents,
  RetinueError,
  runtimeNotFound,
  type ApplyAgents,
  type ExportAgents,
  type Member,
  type PlanAgents,
  type PlannedChange,
} from '@retinue/contracts';
import { readAgentFolder, readArchive, zipOf, type AgentFolder, type SkillEntry } from '@retinue/formats';
import { Store } from '@retinue/store';
import { readNaming } from './agent-definition.js';
import { AgentPlanner } from './agent-planner.js';
import { exportFiles } from './export.js';
import { idOf, Planning } from './plan.js';
import { SkillPlanner } from './skill-planner.js';
import { Snapshots } from './snapshot.js';

async function readUpload({ files, archive }: PlanAgents): Promise<AgentFolder> {
  if ((files === undefined) === (archive === undefined))
    throw RetinueError.invalid('files', 'or archive is required, and not both');
  if (archive !== undefined) {
    const folder = await readArchive(Buffer.from(archive, 'base64'), 'archive', (entries) =>
      readAgentFolder(entries, 'archive'),
    );
    return folder ?? Promise.reject(RetinueError.invalid('archive', 'must be a zip or a tar.gz'));
  }
  const entries = files!.map(({ path, executable, content }): SkillEntry => ({
    path,
    executable,
    kind: 'file',
    size: Buffer.byteLength(content, 'base64'),
    read: () => Promise.resolve(Buffer.from(content, 'base64')),
  }));
  return readAgentFolder(entries, 'files');
}

function namesIn(file: AgentFolder['agents'][number]): string[] {
  try {
    const { name, renamed_from = name } = readNaming(file);
    return [name, renamed_from];
  } catch {
    // The planner reads it again, and reports the problem with the file's path.
    return [];
  }
}

@Controller()
export class AgentFilesController {
  constructor(
    private readonly store: Store,
    private readonly snapshots: Snapshots,
    private readonly skills: SkillPlanner,
    private readonly agents: AgentPlanner,
  ) {}

  @Handles(exportAgents)
  async export(input: ExportAgents, actor: Member) {
    const files = await this.filesOf(input, actor);
    return { files: files.map((file) => ({ ...file, content: file.content.toString('base64') })) };
  }

  @Handles(downloadAgents)
  async download(input: ExportAgents, actor: Member) {
    const zip = await zipOf(await this.filesOf(input, actor));
    return { media_type: 'application/zip', content: zip };
  }

  @Handles(planAgents)
  async plan(input: PlanAgents, actor: Member) {
    const { steps, unchanged, problems, notes, unset } = await this.prepare(input, actor);
    const changes: PlannedChange[] = [];
    for (const { kind, name, action, patch } of steps) {
      changes.push({ kind, name, action, patch: (await patch?.()) ?? '' });
      // Runs are configured by this process too.
      await setImmediate();
    }
    return { plan_id: idOf(steps), changes, unchanged, problems, notes, unset };
  }

  @Handles(applyAgents)
  async apply(input: ApplyAgents, actor: Member) {
    const startedAt = performance.now();
    const planning = await this.prepare(input, actor);
    planning.assertApplicable(input.plan_id);
    return planning.apply(startedAt, input.limit);
  }

  private async filesOf(input: ExportAgents, actor: Member) {
    return exportFiles(this.store, await this.snapshots.take(actor, { ids: input.ids?.split(',') }), input);
  }

  private async prepare(input: PlanAgents, actor: Member): Promise<Planning> {
    const folder = await readUpload(input);
    // Only pruning concerns the agents that no file names.
    const snapshot = await this.snapshots.take(actor, input.prune ? {} : { names: folder.agents.flatMap(namesIn) });
    if (input.prune && !folder.isWhole)
      throw RetinueError.invalid('prune', "needs a whole folder, and not one agent's file");
    const standIns = (input.runtime_ids ?? []).map((wanted) => {
      const runtime = snapshot.runtimes.find(({ id }) => id === wanted);
      if (!runtime) throw runtimeNotFound();
      return runtime;
    });

    const planning = new Planning();
    planning.problems.push(...folder.problems);
    const skills = await this.skills.plan(planning, folder, snapshot);
    const inUse = await this.agents.plan(planning, { snapshot, folder, skills, standIns }, input.prune === true);
    if (input.prune) this.skills.prune(planning, skills, inUse, snapshot);
    // What a file that cannot be read stands for would seem to be missing.
    if (planning.problems.length > 0) planning.dropRemovals();
    return planning;
  }
}
