/** Wherever an id is taken, a unique name or the start of an id works too. */
import { allPages, RetinueError, type Client } from '@retinue/client';
import type { DeletedRuntime, ErrorCode, Runtime } from '@retinue/contracts';
import { nameKey, UUID } from '@retinue/contracts/names';
import type { Session } from './session.js';

export const isUuid = (ref: string): boolean => new RegExp(`^${UUID}$`, 'i').test(ref);

export function only<Item extends { id: string; name?: string }>(
  matches: Item[],
  kind: string,
  ref: string,
  missing: ErrorCode,
): string {
  if (matches.length === 0) throw new RetinueError(missing, `No ${kind} matches "${ref}".`);
  if (matches.length > 1)
    throw new Error(
      `"${ref}" matches more than one ${kind}. Use an id: ${matches.map(({ id, name = '' }) => `\n  ${id}  ${name}`).join('')}`,
    );
  return matches[0]!.id;
}

function matching<Item extends { id: string }>(
  items: Item[],
  ref: string,
  namesOf: (item: Item) => (string | null)[],
): Item[] {
  const key = nameKey(ref);
  const closestFirst: ((item: Item) => boolean)[] = [
    (item) => namesOf(item).includes(ref),
    (item) => namesOf(item).some((name) => name !== null && nameKey(name) === key),
    ({ id }) => ref.length >= 4 && id.startsWith(key),
  ];
  return closestFirst.map((isMatch) => items.filter(isMatch)).find(({ length }) => length > 0) ?? [];
}

/** The id of the one of these that is meant. */
export const closest = (
  items: { id: string; name?: string }[],
  kind: string,
  ref: string,
  missing: ErrorCode,
): string =>
  only(
    matching(items, ref, ({ name }) => [name ?? null]),
    kind,
    ref,
    missing,
  );

/** Makes the resolver for a kind of thing that is few enough to list. */
function resolverOf<Item extends { id: string }>(
  kind: string,
  missing: ErrorCode,
  list: (api: Client) => Promise<Item[]>,
  namesOf: (item: Item) => (string | null)[],
  narrow?: (api: Client, matches: Item[]) => Promise<Item[]>,
) {
  // Several references in one command share one listing.
  const listings = new WeakMap<Client, Promise<Item[]>>();
  return async (api: Client, ref: string): Promise<string> => {
    if (isUuid(ref)) return ref;
    if (!listings.has(api)) listings.set(api, list(api));
    const matches = matching(await listings.get(api)!, ref, namesOf);
    const narrowed = matches.length > 1 && narrow ? await narrow(api, matches) : [];
    return only(narrowed.length > 0 ? narrowed : matches, kind, ref, missing);
  };
}

export async function agentId(api: Client, ref: string): Promise<string> {
  return isUuid(ref) ? ref : only((await api.listAgents({ ref })).items, 'agent', ref, 'agent_not_found');
}

const runtimeNames = ({ name, custom_name, provider, profile_id }: Runtime | DeletedRuntime) => [
  name,
  custom_name,
  profile_id ? null : provider,
];

export const runtimeId = resolverOf(
  'runtime',
  'runtime_not_found',
  (api) => allPages(api.listRuntimes),
  runtimeNames,
  // In a team, "claude" is one's own, or failing that one that is shared.
  async (api, runtimes) => {
    const { id } = await api.getMe();
    const own = runtimes.filter(({ owner_id, runtime_mode }) => owner_id === id && runtime_mode === 'local');
    return own.length > 0 ? own : runtimes.filter(({ visibility }) => visibility === 'public');
  },
);

export const deletedRuntimeId = resolverOf(
  'deleted runtime',
  'runtime_not_found',
  (api) => allPages(api.listDeletedRuntimes),
  runtimeNames,
);

export const machineId = resolverOf(
  'machine',
  'machine_not_found',
  (api) => allPages(api.listMachines),
  ({ name }) => [name],
);

const workspaceId = resolverOf(
  'workspace',
  'workspace_not_found',
  async (api) => (await api.listWorkspaces()).items,
  ({ slug, name }) => [slug, name],
);

export const tokenId = resolverOf(
  'token',
  'token_not_found',
  async (api) => (await api.listTokens()).items,
  ({ name }) => [name],
);

export const memberId = resolverOf(
  'member',
  'member_not_found',
  async (api) => (await allPages(api.listMembers)).map((member) => ({ ...member, id: member.user_id })),
  ({ email, name }) => [email, name],
);

export const skillId = resolverOf(
  'skill',
  'skill_not_found',
  (api) => allPages(api.listSkills),
  ({ name }) => [name],
);

export const skillIds = (api: Client, refs: string): Promise<string[]> =>
  Promise.all(
    refs
      .split(',')
      .filter((ref) => ref.trim())
      .map((ref) => skillId(api, ref.trim())),
  );

export const serverId = resolverOf(
  'MCP server',
  'mcp_server_not_found',
  (api) => allPages(api.listMcpServers),
  ({ name }) => [name],
);

export const profileId = resolverOf(
  'profile',
  'profile_not_found',
  (api) => allPages(api.listProfiles),
  ({ display_name }) => [display_name],
);

export const joinTokenId = resolverOf(
  'join token',
  'token_not_found',
  async (api) => (await api.listJoinTokens()).items,
  ({ name }) => [name],
);

export const invitationId = resolverOf(
  'invitation',
  'invitation_not_found',
  async (api) => (await api.listInvitations()).items,
  ({ email }) => [email],
);

export const squadId = resolverOf(
  'squad',
  'squad_not_found',
  (api) => allPages(api.listSquads),
  ({ name }) => [name],
);

export const webhookId = resolverOf(
  'webhook',
  'webhook_not_found',
  async (api) => (await api.listWebhooks()).items,
  ({ name }) => [name],
);

export const chatId = resolverOf(
  'chat',
  'chat_not_found',
  async (api) =>
    (
      await Promise.all([false, true].map((archived) => allPages((paging) => api.listChats({ archived, ...paging }))))
    ).flat(),
  ({ title }) => [title],
);

export const draftId = resolverOf(
  'draft',
  'draft_not_found',
  (api) => allPages(api.listDrafts),
  ({ draft }) => [draft.name],
);

export async function commentId(api: Client, issue_id: string, ref: string): Promise<string> {
  if (isUuid(ref)) return ref;
  return closest(
    await allPages((paging) => api.listComments({ issue_id, ...paging })),
    'comment',
    ref,
    'comment_not_found',
  );
}

export async function taskId(api: Client, issue_id: string | undefined, ref: string): Promise<string> {
  if (!issue_id) return (await api.getTask({ task_id: ref })).id;
  return closest(
    await allPages((paging) => api.listIssueRuns({ issue_id, ...paging })),
    'task of that issue',
    ref,
    'task_not_found',
  );
}

export async function onAgent({ api }: Session, ref: string): Promise<{ api: Client; agent_id: string }> {
  return { api, agent_id: await agentId(api, ref) };
}

/** A client for the named workspace, or the current one. */
export const apiFor = async (session: Session, ref: string | undefined): Promise<Client> =>
  ref === undefined ? session.api : session.clientWith(session.token, await workspaceId(session.api, ref));
