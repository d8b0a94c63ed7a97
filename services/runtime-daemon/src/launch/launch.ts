import { basename, dirname, join } from 'node:path';
import type { Launching, SkillRoute } from '@retinue/harnesses';
import { RUN_MARKER } from '@retinue/home';
import type { Command } from '../sandbox/confinement.js';
import { PlacedFiles } from '../sandbox/placed-files.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { entriesOf } from '../system/paths.js';
import { makeRoom } from '../tool-home/mirrored-home.js';
import { formatOf } from '../tool-settings/machine-files.js';
import { ownSkillsOf } from '../tool-settings/own-skills.js';
import { installSkills, type InstalledSkill } from './install-skills.js';
import type { Enclosed, RunDirectory } from './run-directory.js';
import type { CachedSkill } from './skill-cache.js';
import { ToolHome } from './tool-home.js';

type Chosen = Pick<Launching, 'instructions' | 'prompt' | 'sessionId' | 'model' | 'thinkingLevel' | 'serviceTier'>;

/** What a process of a tool is to be started with. */
export interface Order extends Chosen, Enclosed, Pick<Launching, 'hiddenSkills' | 'mcp'> {
  directory: RunDirectory;
  skills: CachedSkill[];
  customArgs: string[];
}

export interface Prepared {
  /** Its `prompt` has the instructions at its head, for a tool that takes them no other way. */
  run: Launching;
  command: Command;
}

const listOf = (skills: InstalledSkill[]): string =>
  [
    '# Skills',
    'When one of these fits the task, read its file first and follow it.',
    ...skills.map(({ name, description, folder }) => `- ${name}: ${description} (${folder}/SKILL.md)`),
  ].join('\n');

/** Where a repository has a link in the way of the tool's own folder, skills go elsewhere and are listed instead. */
async function placeSkills({ tool, skills }: Order, roots: Record<SkillRoute['under'], string>, placed: PlacedFiles) {
  if (skills.length === 0) return { skills: null, list: '' };
  const { under, path, inRepository = [], undiscovered } = tool.descriptor.skills;
  const isBlocked = !PlacedFiles.canHold(join(roots[under], path));
  const directory = isBlocked ? join(roots.scratch, 'skills') : join(roots[under], path);
  const others = [directory, ownSkillsOf(tool), join(tool.env.HOME!, '.agents/skills')]
    .concat(inRepository.map((folder) => join(roots.work, folder)))
    .flatMap(entriesOf);
  const installed = await installSkills(skills, { directory, others, mayBeTracked: under === 'work' }, placed);
  return {
    skills: { directory, names: installed.map(({ name }) => name) },
    list: undiscovered || isBlocked ? listOf(installed) : '',
  };
}

/** Turns an order into files, an environment and a command. */
export async function prepareLaunch(order: Order, placed: PlacedFiles, sandbox: RunSandbox): Promise<Prepared> {
  const { processId, tool, directory } = order;
  const { descriptor } = tool;
  const toolHome = new ToolHome(sandbox, order);
  const roots = { work: directory.work, home: directory.homeFor(tool).home, scratch: directory.makeScratch(processId) };

  const { skills, list } = await placeSkills(order, roots, placed);
  const instructions = [order.instructions, list].filter(Boolean).join('\n\n');
  const headsPrompt = descriptor.instructions === 'prompt' && instructions;
  const run: Launching = {
    ...order,
    ...roots,
    ...toolHome.paths,
    machine: toolHome.settings,
    mcp: toolHome.mcp,
    connect: (port) => sandbox.dialIn(port),
    help: tool.help,
    inheritsServers: order.serving.setup?.inherit_mcp ?? false,
    skills,
    instructions,
    prompt: headsPrompt ? `<instructions>\n${instructions}\n</instructions>\n\n${order.prompt}` : order.prompt,
    write(under, name, content) {
      const path = join(roots[under], name);
      if (under === 'home') makeRoom(path);
      if (under === 'work') placed.write(join(dirname(path), '.gitignore'), `/.gitignore\n/${basename(path)}\n`);
      placed.write(path, typeof content === 'string' ? content : formatOf(path).stringify(content));
      return path;
    },
  };
  const { args, lastArgs = [], env } = await descriptor.launch(run);

  const homeVariable = toolHome.furnish(placed, run);
  const command = commandIn(sandbox, order, [tool.path, ...tool.fixedArgs, ...args, ...order.customArgs, ...lastArgs], {
    ...homeVariable,
    ...env,
  });
  return { run, command };
}

/** A command in the working directory, with the agent's variables over the inherited ones, and `more` over those. */
export function commandIn(
  { env }: RunSandbox,
  { variables, processId, directory }: Enclosed & Pick<Order, 'directory'>,
  command: string[],
  more: Record<string, string> = {},
): Command {
  const rerouted = Object.entries(env).filter(([name]) => name.startsWith('RETINUE_'));
  return {
    command,
    env: { ...env, ...variables, ...Object.fromEntries(rerouted), ...more, [RUN_MARKER]: processId },
    cwd: directory.work,
  };
}
