/** Agent definitions written for other tools. Every key is either carried over or reported. */
import {
  isRecord,
  type AgentDialect,
  type Json,
  type JsonObject,
  type LeftOut,
  type McpServers,
} from '@retinue/contracts';
import { RetinueError } from '@retinue/contracts/errors';
import { asBody } from './agent-file.js';
import { parseConfigText } from './config-text.js';
import { cutFrontMatter, opensWithFrontMatter, splitFrontMatter, textOf } from './front-matter.js';
import { readMcpFile } from './mcp.js';
import { segmentsOf } from './skill.js';
import { checkedText, MIB, quoted, storableJson } from './text.js';

export interface ForeignAgent {
  dialect: AgentDialect;
  name: string;
  description: string;
  instructions: string;
  /** The models are in order of preference. */
  models: string[];
  /** Further settings, by Retinue's names for them. They are not yet validated. */
  settings: JsonObject;
  skills: { name: string; enabled: boolean }[];
  servers: McpServers;
  /** Servers that it names, and that are configured elsewhere. */
  serverNames: string[];
  /** In the dialect's own words. Without `allowed`, every tool is. */
  tools: { allowed?: string[]; denied: string[] };
  leftOut: LeftOut[];
}

type Reader = (agent: ForeignAgent, value: Json, key: string) => void;

const FIELD = 'content';
const RESTRICTING_LINE =
  /^[\s>*-]*["']?((?:(?:dis)?allowed[-_ ]?)?tools|permissions?(?:[-_]?mode)?|hooks|agents)["']?\s*[:：=]/im;
/** What follows a stray rule, and was meant as the rest of the front matter. */
const CUT_SHORT = /^(?:.*\r?\n){0,20}---/;
/** This pattern catches keys that no dialect documents, or that are misspelt. */
const SOUNDS_RESTRICTING = /tool|permission|allow|deny|denied|readonly|sandbox|restrict/;

const plainKey = (key: string): string => key.toLowerCase().replaceAll(/[^a-z]/g, '');
const isBlank = (value: Json): boolean =>
  value === null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);

function leaveOut(agent: ForeignAgent, key: string, message: string, restriction = false): void {
  agent.leftOut.push({ field: quoted(key).slice(1, -1), message, restriction });
}

/** A list, or a text with commas. One inside brackets belongs to its item, as in `Agent(a, b)`. */
function namesIn(value: Json): string[] | undefined {
  const items = typeof value === 'string' ? (value.match(/(?:\([^()]*\)|[^,\n])+/g) ?? []) : (value ?? []);
  if (!Array.isArray(items) || !items.every((item) => typeof item === 'string')) return undefined;
  return items.map((item) => item.trim()).filter(Boolean);
}

const grantsAll = (rule: Json): boolean => {
  if (typeof rule !== 'object' || rule === null) return rule === true || rule === 'allow';
  return 'effect' in rule ? rule.effect === 'allow' : Object.values(rule).every(grantsAll);
};

const restricts =
  (message: string, isOpen: (value: Json) => boolean = isBlank): Reader =>
  (agent, value, key) => {
    if (!isOpen(value)) leaveOut(agent, key, message, true);
  };

const unknownKey: Reader = (agent, value, key) => {
  if (SOUNDS_RESTRICTING.test(plainKey(key)))
    leaveOut(agent, key, 'may restrict the agent, and is not understood', true);
  else if (!isBlank(value)) leaveOut(agent, key, 'has no counterpart here');
};

const permissions = restricts(
  'denies some actions or asks first, and a run here is allowed everything without asking',
  (rule) => isBlank(rule) || grantsAll(rule),
);

const setting =
  (name: string): Reader =>
  (agent, value) => {
    if (!isBlank(value)) agent.settings[name] = value;
  };

const readSkills: Reader = (agent, value, key) => {
  const items = Array.isArray(value) ? value : namesIn(value);
  if (!items) return unknownKey(agent, value, key);
  agent.skills = items.map((item) =>
    isRecord(item)
      ? { name: textOf(item, 'name'), enabled: item.enabled !== false }
      : { name: textOf({ item }, 'item'), enabled: true },
  );
};

/** A map of servers, or a list of such maps and of names. */
const readServers: Reader = (agent, value, key) => {
  for (const item of (typeof value === 'string' ? namesIn(value)! : [value].flat()).filter((part) => !isBlank(part))) {
    if (typeof item === 'string') {
      agent.serverNames.push(item);
      continue;
    }
    const { servers, skipped } = readMcpFile(isRecord(item) && 'mcpServers' in item ? item : { mcpServers: item }, key);
    for (const { reason } of skipped) leaveOut(agent, key, reason);
    for (const [name, { tools = ['*'], ...server }] of Object.entries(servers)) {
      if (!namesIn(tools)?.includes('*'))
        leaveOut(agent, `${key}.${name}.tools`, "limits this server's tools, and here the agent gets them all", true);
      agent.servers = { ...agent.servers, [name]: server };
    }
  }
};

const nothing: Reader = () => undefined;

const SHARED_KEYS: Record<string, Reader> = {
  name: nothing,
  description: nothing,
  skills: readSkills,
  model(agent, value, key) {
    const models = typeof value === 'string' ? [value.trim()] : namesIn(value);
    if (!models) return leaveOut(agent, key, 'must be a name, or a list of names');
    // OpenCode writes a thinking level after the model.
    const level = models[0]?.split('#')[1];
    if (level) agent.settings.thinking_level = level;
    agent.models = models.map((model) => model.split('#')[0]!).filter((model) => !/^(?:inherit)?$/i.test(model));
  },
};

const MARKDOWN_KEYS: Record<string, Reader> = {
  ...SHARED_KEYS,
  effort: setting('thinking_level'),
  mcpservers: readServers,
  tools(agent, value, key) {
    const names = namesIn(value);
    if (!names) permissions(agent, value, key);
    // A key with no value may mean all tools or none.
    else if (value === null || value === '')
      leaveOut(agent, key, 'is blank. Write [] for no tools, or remove it for all', true);
    else if (!names.includes('*')) agent.tools.allowed = names;
  },
  disallowedtools(agent, value, key) {
    const names = namesIn(value);
    if (names) agent.tools.denied.push(...names);
    else unknownKey(agent, value, key);
  },
  permission: permissions,
  permissions,
  permissionmode: restricts(
    'has the agent ask first, and a run here is allowed everything without asking',
    (mode) => isBlank(mode) || mode === 'bypassPermissions',
  ),
  hooks: restricts('can block tool calls, and is not run here'),
  agents: restricts(
    'limits the agents that it may call, which nothing here does',
    (names) => namesIn(names)?.includes('*') === true,
  ),
};

/** They say where and how the agent stood in its old workspace, and are no settings. */
const BOOKKEEPING =
  `id workspaceid ownerid runtimeid runtimebound runtimemode status createdat updatedat archivedat archivedby
  customenvkeycount permissionmode visibility instructions`.split(/\s+/);
const SAME_SETTINGS =
  `conversation_starters avatar_url runtime_config thinking_level service_tier custom_args max_concurrent_tasks
  disabled_runtime_skills network allowed_hosts`.split(/\s+/);

const toSetAgain =
  (message: string): Reader =>
  (agent, value, key) => {
    if (value && !isBlank(value)) leaveOut(agent, key, message);
  };
const variables = toSetAgain('tells of variables, which are not imported. Set them again');

const JSON_KEYS: Record<string, Reader> = {
  ...SHARED_KEYS,
  ...Object.fromEntries(BOOKKEEPING.map((key) => [key, nothing])),
  ...Object.fromEntries(SAME_SETTINGS.map((name) => [plainKey(name), setting(name)])),
  mcpconfig: readServers,
  mcpconfigredacted: toSetAgain('tells of MCP servers that the file does not hold. Set them again'),
  hascustomenv: variables,
  customenv: variables,
  invocationtargets: toSetAgain('shares the agent. Here it starts as yours alone'),
};

function dialectOf(path: string, keys: JsonObject): AgentDialect {
  if (/\.(?:agent|chatmode)\.md$|(?:^|\/)\.github\//i.test(path)) return 'github';
  if (/(?:^|\/)\.?opencode\/agents?\//i.test(path)) return 'opencode';
  if (/(?:^|\/)\.claude\//i.test(path)) return 'claude-code';
  const has = (...names: string[]): boolean => Object.keys(keys).some((key) => names.includes(key.toLowerCase()));
  if (has('mode', 'permission', 'permissions', 'temperature') || isRecord(keys.tools)) return 'opencode';
  // Claude Code's built-in tools start with a capital.
  const tools = namesIn(keys.tools ?? null) ?? [];
  const hasGitHubTools = tools.length > 0 && tools.every((name) => /^(?!mcp__)[a-z]/.test(name));
  const isGitHubs =
    has('handoffs', 'mcp-servers', 'target', 'argument-hint') || Array.isArray(keys.model) || hasGitHubTools;
  return isGitHubs ? 'github' : 'claude-code';
}

function build(dialect: AgentDialect, keys: JsonObject, body: string, path: string): ForeignAgent {
  const agent: ForeignAgent = {
    dialect,
    name: textOf(keys, 'name') || (segmentsOf(path).at(-1) ?? '').replace(/(?:\.(?:agent|chatmode))?\.\w+$/i, ''),
    description: textOf(keys, 'description'),
    instructions: asBody(body),
    models: [],
    settings: {},
    skills: [],
    servers: {},
    serverNames: [],
    tools: { denied: [] },
    leftOut: [],
  };
  const readers = dialect === 'multica' ? JSON_KEYS : MARKDOWN_KEYS;
  for (const [key, value] of Object.entries(keys))
    (Object.hasOwn(readers, plainKey(key)) ? readers[plainKey(key)]! : unknownKey)(agent, value, key);
  return agent;
}

function readJson(text: string, path: string): ForeignAgent {
  const keys = storableJson(parseConfigText(text, FIELD), FIELD);
  if (!isRecord(keys) || !Object.keys(keys).some((key) => plainKey(key) === 'instructions'))
    throw RetinueError.invalid(FIELD, 'must be one agent, with its instructions, as "agent get" prints it');
  return build('multica', keys, textOf(keys, 'instructions'), path);
}

function readMarkdown(text: string, path: string): ForeignAgent {
  const { keys = {}, body } = splitFrontMatter(text, FIELD);
  const source = cutFrontMatter(text)?.source;
  if (source === undefined && opensWithFrontMatter(Buffer.from(text)))
    throw RetinueError.invalid(FIELD, 'must end its front matter with a line of "---"');
  if ('retinue' in keys) throw RetinueError.invalid(FIELD, "is one of Retinue's own agent files. Apply it instead");
  const agent = build(dialectOf(path, keys), keys, body, path);

  // Damaged front matter can hide a restriction in another key's value or in the instructions, or state one twice.
  const unread = Object.keys(keys).map(plainKey);
  const searched = body === text ? text : `${source}${CUT_SHORT.exec(body)?.[0] ?? ''}`;
  for (const [line, key = ''] of searched.matchAll(new RegExp(RESTRICTING_LINE, 'gim'))) {
    const isNested =
      /^\n*[ \t]/.test(line) &&
      Object.values(keys).some((value) => typeof value === 'object' && JSON.stringify(value).includes(`"${key}":`));
    if (isNested) continue;
    const at = unread.indexOf(plainKey(key));
    if (at >= 0) unread.splice(at, 1);
    else leaveOut(agent, key, 'looks like a restriction, but is repeated or is no key of the front matter', true);
  }
  return agent;
}

export function readForeignAgent(content: string, fileName: string): ForeignAgent {
  const text = checkedText(content, MIB, FIELD);
  if (!text.trim()) throw RetinueError.invalid(FIELD, 'must not be empty');
  const path = segmentsOf(fileName).join('/');
  if (/\.(?:toml|ya?ml)$/i.test(path))
    throw RetinueError.invalid('file_name', 'must be that of a Markdown or JSON file');
  const isJson = /\.jsonc?$/i.test(path) || /^\s*(?:\[\s*)?\{\s*"/.test(text);
  return isJson ? readJson(text, path) : readMarkdown(text, path);
}
