import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { allPages, RetinueError } from '@retinue/client';
import type { ImportSkill, JsonObject, SkillSummary } from '@retinue/contracts';
import { Option, type Command } from 'commander';
import { Bases, withBase, type BaseFlags } from '../bases.js';
import { confirm, parseJson, readFileBytes, readSecretText, readThreeWay, threeWay, type Options } from '../input.js';
import { printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { runtimeId, skillId } from '../references.js';
import type { Session } from '../session.js';
import { revisionCommands } from './revisions.js';
import { skillFileCommands } from './skill-files.js';

type SkillFlags = Options & OutputOptions & { name?: string; description?: string; config?: string };
type ImportFlags = Options &
  OutputOptions & {
    url?: string;
    file?: string;
    runtimeId?: string;
    name?: string;
    onConflict: ImportSkill['on_conflict'];
  };

const MAX_UPLOAD_BYTES = 32 * 1024 * 1024;

const COLUMNS: Columns<SkillSummary> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  DESCRIPTION: ({ description }) => description,
  UPDATED: ({ updated_at }) => updated_at,
};

const withGithubToken = (command: Command): Command =>
  threeWay(command, 'github-token', 'your token, for a private GitHub repository; it is not stored');

const readGithubToken = (flags: Options) => readSecretText(flags, 'github-token');

function withSkillFlags(command: Command): Command {
  command
    .option('--name <name>', 'unique in the workspace')
    .option('--description <text>', 'when an agent should use it')
    .option('--config <json>', 'a JSON object, kept with it');
  return withOutput(threeWay(command, 'content', 'its SKILL.md'), 'json');
}

const readSkillFlags = async (flags: SkillFlags) => ({
  name: flags.name,
  description: flags.description,
  content: await readThreeWay(flags, 'content'),
  config: flags.config === undefined ? undefined : parseJson<JsonObject>(flags.config, 'config'),
});

/** A bare SKILL.md is named after its folder. */
async function readUpload(path: string): Promise<{ file: Buffer; file_name?: string }> {
  if (statSync(path).isDirectory()) {
    const { packSkill, readSkillFolder } = await import('@retinue/formats/skill-folder');
    return { file: await packSkill(await readSkillFolder(path, '--file')) };
  }
  const file_name = `${basename(resolve(path, '..'))}/${basename(path)}`;
  return { file: await readFileBytes(path, MAX_UPLOAD_BYTES), file_name };
}

export function skillCommands(program: Command, session: Session): void {
  const skill = program.command('skill').description('methods and material that agents share');
  const bases = new Bases(session);
  const onSkill = async (ref: string) => {
    const { api } = session;
    return { api, skill_id: await skillId(api, ref) };
  };

  withOutput(skill.command('list'), 'table')
    .description("list the workspace's skills")
    .action(async (options: OutputOptions) => printList(await allPages(session.api.listSkills), options, COLUMNS));

  withOutput(skill.command('get <skill>'), 'json')
    .description('show a skill, with its content and files')
    .action(async (ref: string, options: OutputOptions) => {
      const { api, skill_id } = await onSkill(ref);
      printOne(bases.shown(await api.getSkill({ skill_id })), options);
    });

  withOutput(withGithubToken(skill.command('refresh <skill>')), 'json')
    .description('fetch a skill again from the URL that it came from')
    .action(async (ref: string, flags: Options & OutputOptions) => {
      const { api, skill_id } = await onSkill(ref);
      printOne(await api.refreshSkill({ skill_id, github_token: await readGithubToken(flags) }), flags);
      bases.forget(skill_id);
    });

  withSkillFlags(skill.command('create'))
    .description('create a skill; it needs --name')
    .action(async (flags: SkillFlags) => {
      if (flags.name === undefined) throw new Error('A skill needs --name.');
      printOne(await session.api.createSkill({ ...(await readSkillFlags(flags)), name: flags.name }), flags);
    });

  withBase(withSkillFlags(skill.command('update <skill>')))
    .description('change a skill, from the next run')
    .action(async (ref: string, flags: SkillFlags & BaseFlags) => {
      const { api, skill_id } = await onSkill(ref);
      const changes = await readSkillFlags(flags);
      const texts = { content: changes.content, description: changes.description, config: flags.config };
      const send = (base_revision?: number) => api.updateSkill({ ...changes, skill_id, base_revision });
      printOne(await bases.edit({ id: skill_id, texts, flags, send }), flags);
    });

  withOutput(skill.command('delete <skill>'), 'json')
    .description('delete a skill, which takes it from every agent')
    .option('--yes', 'do not ask first')
    .action(async (ref: string, options: OutputOptions & { yes?: boolean }) => {
      const { api, skill_id } = await onSkill(ref);
      if (!options.yes) await confirm(`Delete the skill "${ref}"?`);
      printOne(await api.deleteSkill({ skill_id }), options);
    });

  withOutput(withGithubToken(skill.command('import')), 'json')
    .description('import a skill from a URL, a file or folder, or a runtime')
    .addOption(
      new Option('--url <url>', 'on GitHub, ClawHub or skills.sh, or any archive or SKILL.md').conflicts([
        'file',
        'runtimeId',
      ]),
    )
    .addOption(new Option('--file <path>', 'a folder, a .zip, .skill or .tar.gz, or a SKILL.md').conflicts('runtimeId'))
    .option('--runtime-id <runtime>', 'a runtime of yours; "runtime skills" lists what it has')
    .addOption(new Option('--name <name>', "which of the runtime's skills").conflicts(['url', 'file']))
    .addOption(
      new Option('--on-conflict <choice>', 'if the name is taken')
        .choices(['fail', 'overwrite', 'rename', 'skip'])
        .default('fail'),
    )
    .action(async (flags: ImportFlags) => {
      if (!flags.url && !flags.file && !(flags.runtimeId && flags.name))
        throw new Error('Give --url, --file, or --runtime-id with --name.');
      const { api } = session;
      const source = flags.file
        ? await readUpload(flags.file)
        : {
            url: flags.url,
            github_token: await readGithubToken(flags),
            runtime_id: flags.runtimeId && (await runtimeId(api, flags.runtimeId)),
            runtime_skill: flags.name,
          };
      // A skipped import names the skill in its way, which an error would not.
      const fails = flags.onConflict === 'fail';
      const outcome = await api.importSkill({ ...source, on_conflict: fails ? 'skip' : flags.onConflict });
      if (outcome.skill) bases.forget(outcome.skill.id);
      const isConflict = fails && outcome.status === 'skipped';
      printOne(isConflict ? { ...outcome, status: 'conflict' } : outcome, flags);
      if (isConflict)
        throw new RetinueError('skill_name_taken', `${outcome.reason} Choose what to do with --on-conflict.`);
    });

  revisionCommands(skill, session, {
    noun: 'skill',
    holds: 'its description, config and files',
    find: async (api, ref) => ({ skill_id: await skillId(api, ref) }),
    operations: (api) => [api.listSkillRevisions, api.diffSkillRevisions, api.rollBackSkill],
  });
  skillFileCommands(skill, session);
}
