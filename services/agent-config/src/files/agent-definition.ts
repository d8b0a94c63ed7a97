/**
 * An agent as its file has it. The file's settings are those of the contract, so a new one needs nothing here unless it
 * holds an id or a secret.
 */
import { isDeepStrictEqual } from 'node:util';
import {
  agentName,
  AgentSettings,
  bool,
  email,
  Field,
  fieldsOf,
  id,
  isRecord,
  list,
  MAX_AGENT_SKILLS,
  MAX_ASSIGNMENTS,
  message,
  nestedMessage,
  Optional,
  parse,
  RetinueError,
  serverName,
  skillName,
  text,
  type FieldSpec,
  type JsonObject,
  type MessageClass,
} from '@retinue/contracts';
import { sortedKeys, writeAgentFile, type AgentFile } from '@retinue/formats';
import { DEFAULT_SETTINGS, withChanges, type Settings } from '../agents/settings.js';
import type { SecretNames, Switched } from './awaited-secrets.entity.js';
import { runtimeNameOf, type RuntimeName } from './runtime-names.js';
import { together } from './secret-names.js';
import type { Snapshot, StoredAgent } from './snapshot.js';

export interface Definition {
  /** The agent's skills and avatar are in the fields below. */
  settings: Settings;
  /** The avatar is an emoji, or the path of an image. */
  avatar: string | undefined;
  /** A list holds the addresses of the people who may run it. */
  access: 'private' | 'workspace' | string[];
  skills: Switched[];
  secrets: SecretNames;
}

/** A file says these in its own way, or not at all. */
const TRANSLATED = new Set([
  'workspace_id',
  'instructions',
  'avatar_url',
  'skill_ids',
  'mcp_config',
  'permission_mode',
  'invocation_targets',
]);
const PLAIN_SETTINGS = [...fieldsOf(AgentSettings).values()].filter(({ name }) => !TRANSLATED.has(name));

class SkillInFile {
  @Field(skillName()) name!: string;
  @Optional(bool()) enabled?: boolean;
}

class ServerInFile {
  @Field(serverName) name!: string;
  @Optional(bool()) enabled?: boolean;
}

class AgentInFile extends AgentSettings {
  @Field(agentName()) name!: string;
  @Optional(id()) runtime_id?: string;
  @Optional(text({ max: 1_024, trim: true })) avatar?: string;
  @Optional(list(email(), { max: 1_000 })) access?: string[];
  @Optional(list(message(SkillInFile), { max: MAX_AGENT_SKILLS })) skills?: SkillInFile[];
  @Optional(list(message(ServerInFile), { max: MAX_ASSIGNMENTS })) mcp_servers?: ServerInFile[];
  @Optional(list(serverName, { max: 100 })) own_mcp_servers?: string[];
  @Optional(list(text(), { max: 500 })) variables?: string[];
}

class Naming {
  @Field(agentName()) name!: string;
  @Optional(agentName()) renamed_from?: string;
}

class RuntimeInFile {
  @Optional(text({ min: 1, max: 50, trim: true })) tool?: string;
  @Optional(text({ min: 1, max: 500, trim: true })) runtime?: string;
}

const switchedInFile = (items: Switched[]) => items.map(({ name, enabled }) => (enabled ? name : { name, enabled }));

/** A file has its fields in the contract's order, and gives each runtime by name. */
function inFile(fields: Iterable<FieldSpec>, values: object, { runtimes }: Pick<Snapshot, 'runtimes'>): object {
  const entries = [...fields].flatMap(({ name, type }): [string, unknown][] => {
    const value = (values as Record<string, unknown>)[name];
    if (name === 'runtime_id') return Object.entries(runtimeNameOf(runtimes.find((runtime) => runtime.id === value)));
    const nested = nestedMessage(type);
    if (!nested || !value) return value === undefined ? [] : [[name, sortedKeys(value)]];
    const convert = (item: object) => inFile(fieldsOf(nested).values(), item, { runtimes });
    return [[name, Array.isArray(value) ? value.map(convert) : convert(value)]];
  });
  return Object.fromEntries(entries);
}

/** Settings that are at their default are left out. */
export function writeDefinition({ settings, avatar, access, skills, secrets }: Definition, snapshot: Snapshot): string {
  const chosen = PLAIN_SETTINGS.filter(
    ({ name }) => !isDeepStrictEqual(settings[name as keyof Settings], DEFAULT_SETTINGS[name as keyof Settings]),
  );
  const lists = {
    skills: switchedInFile(skills),
    mcp_servers: switchedInFile(secrets.mcp_servers),
    own_mcp_servers: secrets.own_mcp_servers,
    variables: secrets.variables,
  };
  const keys = {
    name: settings.name,
    avatar,
    ...inFile([fieldsOf(AgentInFile).get('runtime_id')!, ...chosen], settings, snapshot),
    access,
    ...Object.fromEntries(Object.entries(lists).filter(([, { length }]) => length > 0)),
  };
  return writeAgentFile({ keys: keys as JsonObject, instructions: settings.instructions });
}

/** Only those who manage an agent learn the names of its variables. */
export const visibleTo = (agent: StoredAgent | undefined, names: SecretNames): SecretNames =>
  agent?.isManaged === false ? { ...names, variables: [] } : names;

export function definitionOf(agent: StoredAgent, { skills, images, members }: Snapshot): Definition {
  const { row, grant, stored, awaited } = agent;
  const people = members.filter(({ user_id }) => grant.member_ids.includes(user_id)).map((member) => member.email);
  return {
    settings: withChanges(row),
    avatar: images.get(row.avatar_url)?.path ?? row.avatar_url.replace(/^emoji:/, ''),
    access: grant.everyone ? 'workspace' : people.length > 0 ? people.toSorted() : 'private',
    skills: row.skills.flatMap(({ id: skillId, enabled }) =>
      skills.has(skillId) ? [{ name: skills.get(skillId)!.name, enabled }] : [],
    ),
    secrets: visibleTo(agent, together(stored, awaited)),
  };
}

export type FindRuntime = (name: RuntimeName, field: string) => string | undefined;

/** Puts `runtime_id` in place of a runtime's name, wherever the contract has one. */
function withRuntimeIds(messageClass: MessageClass, keys: unknown, path: string, find: FindRuntime): unknown {
  if (Array.isArray(keys))
    return keys.map((item, index) => withRuntimeIds(messageClass, item, `${path}${index}.`, find));
  if (!isRecord(keys)) return keys;
  const fields = fieldsOf(messageClass);
  const { tool, runtime, ...others } = keys;
  const values = fields.has('runtime_id')
    ? { ...others, runtime_id: find(parse(RuntimeInFile, { tool, runtime }), `${path}runtime`) }
    : keys;
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => {
      const nested = fields.has(name) && nestedMessage(fields.get(name)!.type);
      return [name, nested ? withRuntimeIds(nested, value, `${path}${name}.`, find) : value];
    }),
  );
}

export const readNaming = ({ keys: { name, renamed_from } }: AgentFile): Naming =>
  parse(Naming, { name, renamed_from });

const FILE_KEYS = new Set([
  ...fieldsOf(AgentInFile).keys(),
  ...fieldsOf(Naming).keys(),
  ...fieldsOf(RuntimeInFile).keys(),
]);

function assertKnownKeys(keys: JsonObject): void {
  const unknown = Object.keys(keys).filter((key) => !FILE_KEYS.has(key) || TRANSLATED.has(key) || key === 'runtime_id');
  if (unknown.length > 0)
    throw RetinueError.invalidFields(
      unknown.slice(0, 10).map((key) => ({ field: key.slice(0, 50), message: 'is not a key of an agent file' })),
    );
}

function assertDistinct(field: string, names: string[]): void {
  const at = names.findIndex((name, index) => names.indexOf(name) !== index);
  if (at >= 0) throw RetinueError.invalid(`${field}.${at}`, 'is in the list already');
}

/** An item that is switched on may be written as its name alone. */
const spelledOut = (items: unknown): unknown =>
  Array.isArray(items) ? items.map((item: unknown) => (isRecord(item) ? item : { name: item })) : items;

function readAccess(access: unknown = 'private'): { scope?: 'private' | 'workspace'; people?: unknown[] } {
  if (Array.isArray(access)) return access.length > 0 ? { people: access } : { scope: 'private' };
  const scope = typeof access === 'string' && access.toLowerCase();
  if (scope === 'private' || scope === 'workspace') return { scope };
  throw RetinueError.invalid('access', "must be private, workspace, or a list of members' email addresses");
}

/** A setting that the file leaves out is at its default. */
export function readDefinition({ keys, instructions }: AgentFile, workspace_id: string, find: FindRuntime): Definition {
  assertKnownKeys(keys);
  const { renamed_from: _, access, skills, mcp_servers, ...others } = keys;
  const { scope, people } = readAccess(access ?? undefined);
  const plain = {
    ...others,
    workspace_id,
    instructions,
    access: people,
    skills: spelledOut(skills),
    mcp_servers: spelledOut(mcp_servers),
  };
  const {
    skills: bound = [],
    mcp_servers: servers = [],
    variables = [],
    own_mcp_servers = [],
    ...agent
  } = parse(AgentInFile, withRuntimeIds(AgentInFile, plain, '', find));
  const switched = (items: SkillInFile[]): Switched[] => items.map(({ name, enabled = true }) => ({ name, enabled }));
  assertDistinct('variables', variables);
  assertDistinct('own_mcp_servers', own_mcp_servers);
  assertDistinct(
    'mcp_servers',
    servers.map(({ name }) => name),
  );
  return {
    settings: withChanges(DEFAULT_SETTINGS, agent),
    avatar: agent.avatar || undefined,
    access: scope ?? [...new Set(agent.access)].toSorted(),
    skills: switched(bound),
    secrets: { variables, own_mcp_servers, mcp_servers: switched(servers) },
  };
}
