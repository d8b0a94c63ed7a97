import { isUtf8 } from 'node:buffer';
import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { allPages, RetinueError, type Client } from '@retinue/client';
import type { ImportSkill, JsonObject, SkillFile, SkillSummary } from '@retinue/contracts';
import { Option, type Command } from 'commander';
import { confirm, parseJson, readFileBytes, readThreeWay, threeWay, type Options } from '../input.js';
import { printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { runtimeId, skillId } from '../references.js';
import type { Session } from '../session.js';

type SkillFlags = Options & OutputOptions & { name?: string; description?: string; config?: string };
type ImportFlags = OutputOptions & {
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

const FILE_COLUMNS: Columns<SkillFile> = {
  ID: ({ id }, shorten) => shorten(id),
  PATH: ({ path }) => path,
  SIZE: ({ size }) => size,
  EXECUTABLE: ({ executable }) => executable,
};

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

async function readFileContent(options: Options): Promise<{ content?: string; data?: Buffer; executable?: boolean }> {
  const { contentFile } = options;
  if ([contentFile, options.content, options.contentStdin].every((given) => given === undefined))
    throw new Error('Give the content, with --content, --content-stdin or --content-file.');
  if (typeof contentFile !== 'string' || options.content !== undefined || options.contentStdin)
    return { content: await readThreeWay(options, 'content') };
  const bytes = await readFileBytes(contentFile);
  const executable = (statSync(contentFile).mode & 0o100) !== 0;
  return isUtf8(bytes) && !bytes.includes(0) ? { content: bytes.toString(), executable } : { data: bytes, executable };
}

async function fileId(api: Client, skill_id: string, ref: string): Promise<string> {
  const matches = (await api.getSkill({ skill_id })).files.filter(
    ({ id, path }) => path === ref || (ref.length >= 8 && id.startsWith(ref)),
  );
  if (matches.length !== 1) throw new RetinueError('file_not_found', `No single file of the skill matches "${ref}".`);
  return matches[0]!.id;
}

export function skillCommands(program: Command, session: Session): void {
  const skill = program.command('skill').description('methods and material that agents share');
  const onSkill = async (ref: string) => {
    const { api } = session;
    return { api, skill_id: await skillId(api, ref) };
  };

  withOutput(skill.command('list'), 'table')
    .description("list the workspace's skills")
    .action(async (options: OutputOptions) => printList(await allPages(session.api.listSkills), options, COLUMNS));

  for (const [name, operation, description] of [
    ['get', 'getSkill', 'show a skill, with its content and files'],
    ['refresh', 'refreshSkill', 'fetch a skill again from the URL that it came from'],
  ] as const) {
    withOutput(skill.command(`${name} <skill>`), 'json')
      .description(description)
      .action(async (ref: string, options: OutputOptions) => {
        const { api, skill_id } = await onSkill(ref);
        printOne(await api[operation]({ skill_id }), options);
      });
  }

  withSkillFlags(skill.command('create'))
    .description('create a skill; it needs --name')
    .action(async (flags: SkillFlags) => {
      if (flags.name === undefined) throw new Error('A skill needs --name.');
      printOne(await session.api.createSkill({ ...(await readSkillFlags(flags)), name: flags.name }), flags);
    });

  withSkillFlags(skill.command('update <skill>'))
    .description('change a skill, from the next run')
    .action(async (ref: string, flags: SkillFlags) => {
      const { api, skill_id } = await onSkill(ref);
      printOne(await api.updateSkill({ ...(await readSkillFlags(flags)), skill_id }), flags);
    });

  withOutput(skill.command('delete <skill>'), 'json')
    .description('delete a skill, which takes it from every agent')
    .option('--yes', 'do not ask first')
    .action(async (ref: string, options: OutputOptions & { yes?: boolean }) => {
      const { api, skill_id } = await onSkill(ref);
      if (!options.yes) await confirm(`Delete the skill "${ref}"?`);
      printOne(await api.deleteSkill({ skill_id }), options);
    });

  withOutput(skill.command('import'), 'json')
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
            runtime_id: flags.runtimeId && (await runtimeId(api, flags.runtimeId)),
            runtime_skill: flags.name,
          };
      // A skipped import names the skill in its way, which an error would not.
      const fails = flags.onConflict === 'fail';
      const outcome = await api.importSkill({ ...source, on_conflict: fails ? 'skip' : flags.onConflict });
      const isConflict = fails && outcome.status === 'skipped';
      printOne(isConflict ? { ...outcome, status: 'conflict' } : outcome, flags);
      if (isConflict)
        throw new RetinueError('skill_name_taken', `${outcome.reason} Choose what to do with --on-conflict.`);
    });

  const files = skill.command('files').description("a skill's supporting files");

  withOutput(files.command('list <skill>'), 'table')
    .description('list the files')
    .action(async (ref: string, options: OutputOptions) => {
      const { api, skill_id } = await onSkill(ref);
      printList((await api.getSkill({ skill_id })).files, options, FILE_COLUMNS);
    });

  files
    .command('get <skill> <file>')
    .description("write a file's bytes to standard output; name it by id or path")
    .action(async (ref: string, file: string) => {
      const { api, skill_id } = await onSkill(ref);
      process.stdout.write(
        (await api.getSkillFile({ skill_id, file_id: await fileId(api, skill_id, file) })).content,
        'base64',
      );
    });

  withOutput(threeWay(files.command('upsert <skill>'), 'content', "the file's content"), 'json')
    .description('add or replace a file')
    .requiredOption('--path <path>', 'relative to the skill')
    .action(async (ref: string, options: Options & OutputOptions & { path: string }) => {
      const { api, skill_id } = await onSkill(ref);
      printOne(await api.putSkillFile({ skill_id, path: options.path, ...(await readFileContent(options)) }), options);
    });

  withOutput(files.command('delete <skill> <file>'), 'json')
    .description('delete a file, by id or path')
    .action(async (ref: string, file: string, options: OutputOptions) => {
      const { api, skill_id } = await onSkill(ref);
      printOne(await api.deleteSkillFile({ skill_id, file_id: await fileId(api, skill_id, file) }), options);
    });
}
