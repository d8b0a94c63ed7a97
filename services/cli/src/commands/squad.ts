import { allPages, type Client } from '@retinue/client';
import type { Squad, SquadMember, SquadOutcome } from '@retinue/contracts';
import { SQUAD_OUTCOMES } from '@retinue/contracts/issue-states';
import { Argument, Option, type Command } from 'commander';
import { Bases, withBase, type BaseFlags } from '../bases.js';
import { readThreeWay, threeWay, type Options } from '../input.js';
import { printList, printOne, printRow, withOutput, type Columns, type OutputOptions } from '../output.js';
import { agentId, closest, memberId, squadId } from '../references.js';
import type { Session } from '../session.js';
import { revisionCommands } from './revisions.js';

type SquadFlags = Options & OutputOptions & { name: string; leader: string; description?: string; avatarUrl?: string };
type MemberFlags = OutputOptions & {
  memberId: string;
  type?: SquadMember['member_type'];
  memberType?: SquadMember['member_type'];
  role: string;
};

const COLUMNS: Columns<Squad> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  LEADER: ({ leader_name }) => leader_name,
  MEMBERS: ({ members }) => members.length,
  DESCRIPTION: ({ description }) => description,
};

const printMembers = ({ members, leader_id }: Squad, options: OutputOptions): void =>
  printList(members, options, {
    ID: ({ member_id }, shorten) => shorten(member_id),
    TYPE: ({ member_type, member_id }) => (member_id === leader_id ? 'agent (leader)' : member_type),
    NAME: ({ name }) => name,
    ROLE: ({ role }) => role,
  });

const withSquadFlags = (command: Command): Command =>
  withOutput(threeWay(command, 'instructions', 'given to the leader'), 'json')
    .option('--description <text>', 'for people')
    .option('--avatar-url <avatar>', '"emoji:" and an emoji');

const readSquadFlags = async (flags: SquadFlags) => ({
  name: flags.name,
  description: flags.description,
  instructions: await readThreeWay(flags, 'instructions'),
  avatar_url: flags.avatarUrl,
});

const withMember = (command: Command, typeFlag: string): Command =>
  command
    .requiredOption('--member-id <member>', 'an agent or a person, by name or id')
    .addOption(new Option(`--${typeFlag} <type>`, 'which of the two').choices(['agent', 'member']));

/** Found in the squad itself, whose agents its manager may not be able to see. */
async function memberOf(
  api: Client,
  ref: string,
  flags: MemberFlags,
): Promise<{ squad_id: string; member_id: string }> {
  const { id: squad_id, members } = await api.getSquad({ squad_id: await squadId(api, ref) });
  const type = flags.type ?? flags.memberType;
  const named = members
    .filter(({ member_type }) => !type || member_type === type)
    .map(({ member_id, name }) => ({ id: member_id, name }));
  return { squad_id, member_id: closest(named, 'squad member', flags.memberId, 'member_not_found') };
}

function memberCommands(squad: Command, session: Session): void {
  const member = squad.command('member').description("a squad's agents and people");

  withOutput(member.command('list <squad>'), 'table')
    .description("list a squad's members")
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printMembers(await api.getSquad({ squad_id: await squadId(api, ref) }), options);
    });

  withOutput(withMember(member.command('add <squad>'), 'type'), 'json')
    .description('add an agent, or with --type member a person')
    .option('--role <note>', 'tells the leader what to give this member')
    .action(async (ref: string, flags: MemberFlags) => {
      const { api } = session;
      const { type: member_type = 'agent', role } = flags;
      const member_id = await (member_type === 'agent' ? agentId : memberId)(api, flags.memberId);
      printMembers(
        await api.addSquadMember({ squad_id: await squadId(api, ref), member_id, member_type, role }),
        flags,
      );
    });

  withOutput(withMember(member.command('set-role <squad>'), 'member-type'), 'json')
    .description("change a member's role note")
    .requiredOption('--role <note>', 'tells the leader what to give this member')
    .action(async (ref: string, flags: MemberFlags) => {
      const { api } = session;
      printMembers(await api.setSquadRole({ ...(await memberOf(api, ref, flags)), role: flags.role }), flags);
    });

  withOutput(withMember(member.command('remove <squad>'), 'type'), 'table')
    .description('take a member out; the leader must be replaced first')
    .action(async (ref: string, flags: MemberFlags) => {
      const { api } = session;
      printMembers(await api.removeSquadMember(await memberOf(api, ref, flags)), flags);
    });
}

export function squadCommands(program: Command, session: Session): void {
  const squad = program.command('squad').description('groups of agents and people, with a leader who delegates');
  const bases = new Bases(session);

  withOutput(squad.command('list'), 'table')
    .description("list the workspace's squads")
    .action(async (options: OutputOptions) => printList(await allPages(session.api.listSquads), options, COLUMNS));

  const plain = [
    ['get', 'getSquad', 'show a squad, by name or id'],
    ['delete', 'archiveSquad', 'archive a squad for good, and assign its issues to its leader'],
  ] as const;
  for (const [name, operation, description] of plain) {
    withOutput(squad.command(`${name} <squad>`), 'table')
      .description(description)
      .action(async (ref: string, options: OutputOptions) => {
        const { api } = session;
        printRow(bases.shown(await api[operation]({ squad_id: await squadId(api, ref) })), options, COLUMNS);
      });
  }

  withSquadFlags(squad.command('create'))
    .description('create a squad')
    .requiredOption('--name <name>', 'its name')
    .requiredOption('--leader <agent>', 'the agent that takes its issues and delegates')
    .action(async (flags: SquadFlags) => {
      const { api } = session;
      printOne(
        await api.createSquad({ ...(await readSquadFlags(flags)), leader_id: await agentId(api, flags.leader) }),
        flags,
      );
    });

  withBase(withSquadFlags(squad.command('update <squad>')))
    .description('change a squad')
    .option('--name <name>', 'its name')
    .option('--leader <agent>', 'a new leader; the former one stays as a member')
    .action(async (ref: string, flags: SquadFlags & BaseFlags) => {
      const { api } = session;
      const leader_id = flags.leader && (await agentId(api, flags.leader));
      const changes = await readSquadFlags(flags);
      const { description, instructions } = changes;
      const id = await squadId(api, ref);
      const send = (base_revision?: number) => api.updateSquad({ ...changes, squad_id: id, leader_id, base_revision });
      printOne(await bases.edit({ id, texts: { description, instructions }, flags, send }), flags);
    });

  revisionCommands(squad, session, {
    noun: 'squad',
    holds: 'its description and instructions',
    find: async (api, ref) => ({ squad_id: await squadId(api, ref) }),
    operations: (api) => [api.listSquadRevisions, api.diffSquadRevisions, api.rollBackSquad],
  });

  withOutput(squad.command('activity <issue>'), 'table')
    .addArgument(new Argument('<outcome>').choices(SQUAD_OUTCOMES))
    .description("inside a leader's run: record what it decided")
    .option('--reason <text>', 'why')
    .action(async (issue_id: string, outcome: SquadOutcome, options: OutputOptions & { reason?: string }) =>
      printRow(await session.api.recordSquadActivity({ issue_id, outcome, reason: options.reason }), options, {
        SQUAD: ({ squad_name }) => squad_name,
        OUTCOME: (activity) => activity.outcome,
        REASON: ({ reason }) => reason,
      }),
    );

  memberCommands(squad, session);
}
