/** A guide is the fixed text that follows an agent's own instructions. Nothing in it varies from turn to turn. */
import { mentionOf } from '@retinue/contracts';
import type { Participants } from '../directory.js';
import type { SquadWithMembers } from '../squads/squads.queries.js';
import builder from './builder.md';
import chat from './chat.md';
import commands from './commands.md';
import issue from './issue.md';
import squadLeader from './squad-leader.md';

export const issueGuide = `${issue}\n${commands}`;
export const chatGuide = `${chat}\n${commands}`;
export const builderGuide: string = builder;

/** The roster holds names and role notes. An agent's description is for people only. */
export function leaderGuide(
  { name, leader_id, members, instructions }: SquadWithMembers,
  participants: Participants,
): string {
  const roster = members
    .filter(({ member_id }) => member_id !== leader_id && !participants.agents.get(member_id)?.placement.archived)
    .map(({ member_type, member_id, role }) => {
      const mention = mentionOf(member_type, member_id, participants.nameOf(member_id));
      return `- ${mention} (${member_type === 'agent' ? 'agent' : 'person'})${role && `: ${role.replaceAll(/\s+/g, ' ')}`}`;
    });
  return [
    issueGuide,
    squadLeader,
    `## Roster of ${name}\n\n${roster.join('\n') || 'You are its only member.'}\n`,
    instructions && `## The squad's instructions\n\n${instructions}\n`,
  ]
    .filter(Boolean)
    .join('\n');
}
