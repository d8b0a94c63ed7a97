/** Wherever an id is taken, a unique name or the start of an id works too. */
import { allPages, RetinueError, type Client } from '@retinue/client';
import type { ErrorCode } from '@retinue/contracts';

const isUuid = (ref: string): boolean => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(ref);
const fold = (text: string): string => text.trim().normalize('NFC').toLowerCase();

function only<Item extends { id: string }>(matches: Item[], kind: string, ref: string, missing: ErrorCode): string {
  if (matches.length === 0) throw new RetinueError(missing, `No ${kind} matches "${ref}".`);
  if (matches.length > 1)
    throw new Error(`"${ref}" matches more than one ${kind}. Use an id: ${matches.map(({ id }) => id).join(', ')}`);
  return matches[0]!.id;
}

/** Makes the resolver for a kind of thing that is few enough to list. */
export function resolverOf<Item extends { id: string }>(
  kind: string,
  missing: ErrorCode,
  list: (api: Client) => Promise<Item[]>,
  namesOf: (item: Item) => string[],
) {
  return async (api: Client, ref: string): Promise<string> => {
    if (isUuid(ref)) return ref;
    const items = await list(api);
    const named = items.filter((item) => namesOf(item).some((name) => fold(name) === fold(ref)));
    const matches = named.length > 0 ? named : items.filter(({ id }) => ref.length >= 4 && id.startsWith(fold(ref)));
    return only(matches, kind, ref, missing);
  };
}

export async function agentId(api: Client, ref: string): Promise<string> {
  return isUuid(ref) ? ref : only((await api.listAgents({ ref })).items, 'agent', ref, 'agent_not_found');
}

export const runtimeId = resolverOf(
  'runtime',
  'runtime_not_found',
  (api) => allPages(api.listRuntimes),
  ({ name, provider }) => [name, provider],
);

export const machineId = resolverOf(
  'machine',
  'machine_not_found',
  (api) => allPages(api.listMachines),
  ({ name }) => [name],
);

export const workspaceId = resolverOf(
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
