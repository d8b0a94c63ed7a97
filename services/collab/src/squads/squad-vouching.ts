import type { Runners } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { SupersededSquadFieldRow } from '../vouching/superseded.entity.js';
import { Vouching } from '../vouching/vouching.js';
import type { SquadWithMembers } from './squads.queries.js';

const roleField = (memberId: string): string => `role ${memberId}`;

/** Admins manage every squad, and may make any agent its leader, whether or not they may run it. */
export const squadVouching = new Vouching(
  SupersededSquadFieldRow,
  ({
    description,
    instructions,
    members,
  }: Pick<SquadWithMembers, 'description' | 'instructions' | 'members'>): Record<string, string> => ({
    description,
    instructions,
    ...Object.fromEntries(members.map(({ member_id, role }) => [roleField(member_id), role])),
  }),
);

/** Returns the squads as they are given to an agent with these runners. */
export async function squadsAsGiven(
  sql: Sql,
  squads: SquadWithMembers[],
  runners: Runners,
): Promise<SquadWithMembers[]> {
  const given = await squadVouching.givenOf(sql, squads, runners);
  return squads.map((squad, index) => {
    const { description = '', instructions = '', ...roles } = given[index]!.fields;
    const members = squad.members.map((member) => ({ ...member, role: roles[roleField(member.member_id)] ?? '' }));
    return { ...squad, description, instructions, members };
  });
}
