import { isUtf8 } from 'node:buffer';
import { statSync } from 'node:fs';
import { RetinueError } from '@retinue/client';
import type { Skill, SkillFile } from '@retinue/contracts';
import { segmentsOf } from '@retinue/formats/skill';
import type { Command } from 'commander';
import { Bases, withBase, type BaseFlags } from '../bases.js';
import { readFileBytes, readThreeWay, threeWay, type Options } from '../input.js';
import { printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { skillId } from '../references.js';
import type { Session } from '../session.js';

const COLUMNS: Columns<SkillFile> = {
  ID: ({ id }, shorten) => shorten(id),
  PATH: ({ path }) => path,
  SIZE: ({ size }) => size,
  EXECUTABLE: ({ executable }) => executable,
};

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

const storedPath = (path: string): string => segmentsOf(path).join('/');

/** Each file is a part of its skill, with a base of its own. */
const partOf = (path: string): string => `files/${storedPath(path)}`;

function fileIn({ files }: Skill, ref: string): SkillFile {
  const matches = files.filter(({ id, path }) => path === storedPath(ref) || (ref.length >= 8 && id.startsWith(ref)));
  if (matches.length !== 1) throw new RetinueError('file_not_found', `No single file of the skill matches "${ref}".`);
  return matches[0]!;
}

export function skillFileCommands(skillGroup: Command, session: Session): void {
  const files = skillGroup.command('files').description("a skill's supporting files");
  const bases = new Bases(session);
  async function readSkill(ref: string) {
    const { api } = session;
    return { api, skill: await api.getSkill({ skill_id: await skillId(api, ref) }) };
  }

  withOutput(files.command('list <skill>'), 'table')
    .description('list the files')
    .action(async (ref: string, options: OutputOptions) =>
      printList((await readSkill(ref)).skill.files, options, COLUMNS),
    );

  files
    .command('get <skill> <file>')
    .description("write a file's bytes to standard output; name it by id or path")
    .action(async (ref: string, fileRef: string) => {
      const { api, skill } = await readSkill(ref);
      const { id: file_id, path } = fileIn(skill, fileRef);
      process.stdout.write((await api.getSkillFile({ skill_id: skill.id, file_id })).content, 'base64');
      bases.shown(skill, partOf(path));
    });

  withOutput(threeWay(withBase(files.command('upsert <skill>')), 'content', "the file's content"), 'json')
    .description('add or replace a file')
    .requiredOption('--path <path>', 'relative to the skill')
    .option('--only-new', 'refuse to replace a file')
    .action(async (ref: string, flags: BaseFlags & OutputOptions & { path: string; onlyNew?: boolean }) => {
      const { api } = session;
      const { path, onlyNew: only_new } = flags;
      const id = await skillId(api, ref);
      const file = await readFileContent(flags);
      const send = (base_revision?: number) =>
        api.putSkillFile({ ...file, skill_id: id, path, only_new, base_revision });
      printOne(await bases.edit({ id, texts: { [partOf(path)]: file.content ?? null }, flags, send }), flags);
    });

  withOutput(withBase(files.command('delete <skill> <file>')), 'json')
    .description('delete a file, by id or path')
    .action(async (ref: string, fileRef: string, flags: BaseFlags & OutputOptions) => {
      const { api, skill } = await readSkill(ref);
      const { id: file_id, skill_id, path } = fileIn(skill, fileRef);
      const send = (base_revision?: number) => api.deleteSkillFile({ skill_id, file_id, base_revision });
      printOne(await bases.edit({ id: skill_id, texts: { [partOf(path)]: null }, flags, send }), flags);
    });
}
