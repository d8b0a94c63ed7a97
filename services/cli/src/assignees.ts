import { allPages, RetinueError, type Client } from '@retinue/client';
import type { Assignee, AssigneeType } from '@retinue/contracts';
import { nameKey } from '@retinue/contracts/names';
import { isUuid, only } from './references.js';
import type { Session } from './session.js';

type Found = Pick<Assignee, 'type' | 'id' | 'name'>;

/** Those that can be named though they cannot be run, so that the server says why, and people by their email. */
async function others(api: Client, ref: string, inRun: boolean): Promise<Found[]> {
  const [squads, agents, members] = await Promise.all([
    allPages(api.listSquads),
    inRun ? [] : api.listAgents({ ref }).then(({ items }) => items),
    inRun ? [] : allPages(api.listMembers),
  ]);
  return [
    ...squads.map(({ id, name }) => ({ type: 'squad' as const, id, name })),
    ...agents.map(({ id, name }) => ({ type: 'agent' as const, id, name })),
    ...members.map(({ user_id, email }) => ({ type: 'member' as const, id: user_id, name: email })),
  ];
}

/** A member, an agent or a squad: by id, by its whole name, or failing that by a part of its name or the start of its id. */
export async function findAssignee({ api, inRun }: Session, given: string, type?: AssigneeType): Promise<Found> {
  const ref = given.trim();
  const key = nameKey(ref);
  if (!key) throw RetinueError.invalid('assignee', 'must not be blank');
  const ofType = (found: Found[]): Found[] => found.filter((item) => !type || item.type === type);
  const isExact = ({ id, name }: Found): boolean => id === key || [key, key.replace(/^@/, '')].includes(nameKey(name));

  const offered = ofType((await api.listAssignees()).items);
  let matches = offered.filter(isExact);
  if (matches.length === 0) matches = ofType(await others(api, ref, inRun)).filter(isExact);
  if (matches.length === 0 && isUuid(ref)) return { type: type ?? 'agent', id: ref, name: ref };
  if (matches.length === 0)
    matches = offered.filter(({ id, name }) => nameKey(name).includes(key) || (key.length >= 4 && id.startsWith(key)));
  const id = only(
    matches,
    type ?? 'member, agent or squad',
    ref,
    type === 'agent' ? 'agent_not_found' : 'member_not_found',
  );
  return matches.find((match) => match.id === id)!;
}
