import { setImmediate } from 'node:timers/promises';
import { agentNotFound, RetinueError, type ExportAgents } from '@retinue/contracts';
import {
  assertFolderFits,
  fileNamesFor,
  folderMark,
  lineAt,
  textFile,
  writeSkill,
  type SkillFile,
} from '@retinue/formats';
import { CREDENTIAL, isSecretName, passwordsInUrls, secretsInUrl } from '@retinue/secrets';
import type { Sql } from '@retinue/store';
import { Any, IsNull, Not } from 'typeorm';
import { AgentRow } from '../agents/agent.entity.js';
import { AvatarRow } from '../avatars/avatar.entity.js';
import { definitionOf, writeDefinition } from './agent-definition.js';
import type { Snapshot, StoredAgent } from './snapshot.js';
import { bundleOf, ownFiles } from './stored-skills.js';

const PLACES_LISTED = 10;

/** Under a name that is less than plain about it, a short value is a count or a mode, and one with a slash a path. */
function isSecretSetting(name: string, value: string): boolean {
  if (/(?:password|secret|api[-_]?key)$/i.test(name)) return /^[^-$]/.test(value);
  return isSecretName(name) && !/(?:file|path|env|var)$/i.test(name) && /^[^-$/]\S{7,}$/.test(value);
}

/** Looks for `--api-key abc`, `--token=abc`, `--config=token="abc"`, or a URL with a password. */
const holdsSecret = (args: string[]): boolean =>
  args.some((arg, index) => {
    const [, names = '', rest = args[index + 1] ?? ''] =
      /^([\w.-]+=(?:[\w.-]+=(?=[^=]))?)(.*)/s.exec(arg) ?? /^(-[\w.-]+)$/.exec(arg) ?? [];
    const value = rest.replace(/^(["'])(.*)\1$/s, '$2');
    return (
      names.split('=').some((name) => isSecretSetting(name, value)) ||
      passwordsInUrls(arg).some((password) => !password.startsWith('$')) ||
      [arg, value].some((text) => secretsInUrl(text).length > 0)
    );
  });

const hasSecretArgument = ({ row }: StoredAgent): boolean =>
  [row, ...row.fallback_runtimes].some(({ custom_args = [] }) => holdsSecret(custom_args));

function credentialsIn({ path, content }: SkillFile): string[] {
  // Credentials are ASCII, which this reads from UTF-8, UTF-16 and the older encodings alike.
  const text = content.toString('latin1').replaceAll('\0', '');
  const at = text.search(CREDENTIAL);
  return at < 0 ? [] : [`${path}, line ${lineAt(text, at)}`];
}

/** Files end up in repositories, so a secret that was pasted into a plain setting stops the export. */
function assertNoCredentials(places: string[]): void {
  if (places.length === 0) return;
  const more = places.length > PLACES_LISTED ? `, and ${places.length - PLACES_LISTED} more` : '';
  throw new RetinueError(
    'credential_in_export',
    `What looks like a credential would be exported: ${places.slice(0, PLACES_LISTED).join('; ')}${more}. Move it into a variable or, if it is none, allow credentials.`,
  );
}

function choose({ agents, skills }: Snapshot, ids: string[] | undefined) {
  const active = [...agents.values()].filter(({ row }) => row.archived_at === null);
  if (!ids) return { agents: active, skills: [...skills.values()] };
  const chosen = active.filter(({ row }) => ids.includes(row.id));
  if (chosen.length < new Set(ids).size) throw agentNotFound();
  const bound = new Set(chosen.flatMap(({ row }) => row.skills.map(({ id }) => id)));
  return { agents: chosen, skills: [...skills.values()].filter(({ id }) => bound.has(id)) };
}

export async function exportFiles(
  sql: Sql,
  snapshot: Snapshot,
  { ids, allow_credentials }: ExportAgents,
): Promise<SkillFile[]> {
  const { agents, skills } = choose(snapshot, ids?.split(','));
  const images = new Map(
    agents.flatMap(({ row }) => snapshot.images.get(row.avatar_url) ?? []).map((image) => [image.path, image]),
  );
  // The size is checked before anything large is read, and again when all is known.
  assertFolderFits(
    [...images.values(), ...skills.flatMap(ownFiles)].map(({ size }) => size),
    'the export',
  );

  const files = [folderMark()];
  const suspect: string[] = [];
  // An agent's file is called the same whichever others are exported with it.
  const others = await sql.manager.find(AgentRow, {
    select: { name: true },
    where: {
      workspace_id: snapshot.actor.workspace_id,
      archived_at: IsNull(),
      id: Not(Any(agents.map(({ row }) => row.id))),
    },
  });
  const agentFiles = fileNamesFor([...agents.map(({ row }) => row), ...others].map(({ name }) => name));
  for (const agent of agents) {
    const path = `agents/${agentFiles.get(agent.row.name)}.md`;
    files.push(textFile(path, writeDefinition(definitionOf(agent, snapshot), snapshot)));
    if (hasSecretArgument(agent)) suspect.push(`${path}, custom_args`);
    // Runs are configured by this process too.
    await setImmediate();
  }
  const skillFolders = fileNamesFor([...snapshot.skills.values()].map(({ name }) => name));
  for (const skill of skills) files.push(...writeSkill(await bundleOf(sql, skill), skillFolders.get(skill.name)!));
  for (const { id, path } of images.values()) {
    const { content } = await sql.manager.findOneByOrFail(AvatarRow, { id });
    files.push({ path, content, executable: false });
  }

  assertFolderFits(
    files.map(({ content }) => content.length),
    'the export',
  );
  if (!allow_credentials) assertNoCredentials([...suspect, ...files.flatMap(credentialsIn)]);
  return files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
}
