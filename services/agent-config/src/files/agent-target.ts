/** Turns the names in an agent's file into what they stand for in one workspace. */
import {
  allRuntimeIds,
  nameKey,
  parse,
  RetinueError,
  SetAgentAvatar,
  type AgentAccess,
  type Runtime,
} from '@retinue/contracts';
import { quoted, type AgentFile, type AgentFolder } from '@retinue/formats';
import { isEmojiAvatar, type Settings } from '../agents/settings.js';
import { mergeVariables } from '../agents/variables.js';
import { imageTypeOf } from '../avatars/image-types.js';
import { hashOf } from '../skills/blobs.js';
import { definitionOf, readDefinition, visibleTo, type Definition } from './agent-definition.js';
import type { SecretNames, Switched } from './awaited-secrets.entity.js';
import { runtimeFinder } from './runtime-names.js';
import { NO_SECRETS, together, without } from './secret-names.js';
import type { SkillIndex } from './skill-planner.js';
import { imagePath, type Snapshot, type StoredAgent } from './snapshot.js';

export interface Surroundings {
  snapshot: Snapshot;
  folder: AgentFolder;
  skills: SkillIndex;
  standIns: Runtime[];
}

export interface Target {
  /** This is the definition that an export would give afterwards. */
  definition: Definition;
  /** The settings have no avatar if that is to stay, or is an image. */
  settings: Omit<Settings, 'avatar_url'> & { avatar_url?: string };
  access: AgentAccess;
  /** This is a new avatar, in base64. */
  image?: string;
  /** The agent is to have these servers from the library. */
  assigned: Switched[];
  awaited: SecretNames;
  /** The agent has these, and the file does not name them. */
  kept: string[];
}

const ANY_ID = '00000000-0000-4000-8000-000000000000';

function accessOf(access: Definition['access'], { members }: Snapshot): AgentAccess {
  if (!Array.isArray(access)) return { everyone: access === 'workspace', member_ids: [] };
  const member_ids = access.map((address) => {
    const member = members.find(({ email }) => email === address);
    if (!member) throw RetinueError.invalid('access', `names ${address}, who is not a member of this workspace`);
    return member.user_id;
  });
  return { everyone: false, member_ids };
}

function skillsOf(wanted: Switched[], index: SkillIndex) {
  const skills = wanted.map(({ name, enabled }) => {
    const skill = index.get(nameKey(name));
    if (!skill)
      throw RetinueError.invalid('skills', `names ${quoted(name)}, which neither the folder nor the workspace has`);
    return { id: skill.id, name: skill.name, enabled };
  });
  if (new Set(skills.map(({ id }) => id)).size < skills.length)
    throw RetinueError.invalid('skills', 'names one skill twice');
  return skills;
}

function avatarOf(
  wanted: string | undefined,
  current: string | undefined,
  { folder, snapshot }: Surroundings,
): { avatar?: string; avatar_url?: string; image?: string } {
  if (wanted === undefined) return { avatar: current };
  if (isEmojiAvatar(`emoji:${wanted}`)) return { avatar: wanted, avatar_url: `emoji:${wanted}` };
  const bytes = folder.avatars.get(wanted);
  // A file that comes alone has no image beside it.
  if (!bytes && (wanted === current || (!folder.isWhole && wanted.startsWith('avatars/')))) return { avatar: current };
  const mediaType = bytes && imageTypeOf(bytes);
  if (!mediaType)
    throw RetinueError.invalid(
      'avatar',
      'must be one emoji, or the path of a PNG, JPEG, GIF or WebP image in avatars/',
    );
  const avatar = imagePath(hashOf(bytes), mediaType);
  if (avatar === current) return { avatar };
  const upload = { workspace_id: snapshot.actor.workspace_id, agent_id: ANY_ID, content: bytes.toString('base64') };
  return { avatar, image: parse(SetAgentAvatar, upload).content };
}

/** Only the awaited names are checked: a stored variable may have a name that has been reserved since. */
function assertSettable(names: string[], awaited: string[]): void {
  try {
    mergeVariables({}, Object.fromEntries(names.filter((name) => awaited.includes(name)).map((name) => [name, ''])));
  } catch (error) {
    throw error instanceof RetinueError ? RetinueError.invalid('variables', error.errors![0]!.message) : error;
  }
}

function secretsOf(named: SecretNames, agent: StoredAgent | undefined, { library }: Snapshot) {
  const assigned = named.mcp_servers.filter(({ name }) => library.has(name));
  const had = visibleTo(agent, { ...(agent?.stored ?? NO_SECRETS), mcp_servers: assigned });
  const { variables, own_mcp_servers } = without(had, named);
  const awaited = together(without(visibleTo(agent, named), had), NO_SECRETS);
  assertSettable(named.variables, awaited.variables);
  return { assigned, awaited, all: together(had, awaited), kept: [...variables, ...own_mcp_servers] };
}

export function targetOf(file: AgentFile, agent: StoredAgent | undefined, surroundings: Surroundings): Target {
  const { snapshot, standIns } = surroundings;
  const { actor } = snapshot;
  const current = agent ? allRuntimeIds(agent.row) : [];
  const find = runtimeFinder(snapshot, standIns, current);
  const read = readDefinition(file, actor.workspace_id, (name, field) => {
    // An agent stays where it is if its file names no runtime, as the file of one that has none does.
    if (agent && field === 'runtime' && !name.tool && !name.runtime) return agent.row.runtime_id ?? undefined;
    return find(name, field);
  });

  const skills = skillsOf(read.skills, surroundings.skills);
  const { avatar, avatar_url, image } = avatarOf(
    read.avatar,
    agent && definitionOf(agent, snapshot).avatar,
    surroundings,
  );
  const { all, ...secrets } = secretsOf(read.secrets, agent, snapshot);
  return {
    definition: { ...read, avatar, skills: skills.map(({ name, enabled }) => ({ name, enabled })), secrets: all },
    settings: { ...read.settings, avatar_url, skills: skills.map(({ id, enabled }) => ({ id, enabled })) },
    access: accessOf(read.access, snapshot),
    image,
    ...secrets,
  };
}
