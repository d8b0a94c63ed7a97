import { allPages } from '@retinue/client';
import type { Invitation, Role, WorkspaceMember } from '@retinue/contracts';
import { ROLES } from '@retinue/contracts/actors';
import { Argument, Option, type Command } from 'commander';
import { confirm } from '../input.js';
import { printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { apiFor, invitationId, memberId } from '../references.js';
import type { Session } from '../session.js';

const COLUMNS: Columns<WorkspaceMember> = {
  'USER ID': ({ user_id }, shorten) => shorten(user_id),
  NAME: ({ name }) => name,
  EMAIL: ({ email }) => email,
  ROLE: ({ role }) => role,
};

const INVITATION_COLUMNS: Columns<Invitation> = {
  EMAIL: ({ email }) => email,
  ROLE: ({ role }) => role,
  EXPIRES: ({ expires_at }) => expires_at,
};

export function memberCommands(workspace: Command, session: Session): void {
  const member = workspace.command('member').description("a workspace's members");

  withOutput(member.command('list [workspace]'), 'table')
    .description('list the members')
    .action(async (ref: string | undefined, options: OutputOptions) =>
      printList(await allPages((await apiFor(session, ref)).listMembers), options, COLUMNS),
    );

  withOutput(member.command('invite <email> [workspace]'), 'table')
    .description('invite someone; pass the link on yourself, for "retinue join"')
    .addOption(new Option('--role <role>', 'their role').choices(['member', 'admin']).default('member'))
    .action(async (email: string, ref: string | undefined, options: OutputOptions & { role: 'member' | 'admin' }) =>
      printOne(await (await apiFor(session, ref)).inviteMember({ email, role: options.role }), options),
    );

  withOutput(member.command('invitations'), 'table')
    .description('list the open invitations')
    .action(async (options: OutputOptions) =>
      printList((await session.api.listInvitations()).items, options, INVITATION_COLUMNS),
    );

  withOutput(member.command('uninvite <email>'), 'json')
    .description('withdraw an invitation')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.revokeInvitation({ invitation_id: await invitationId(api, ref) }), options);
    });

  withOutput(member.command('set-role <member>'), 'json')
    .description("change a member's role")
    .addArgument(new Argument('<role>', 'the new role').choices(ROLES))
    .option('--yes', 'at a terminal, do not ask before giving or taking the owner role')
    .action(async (ref: string, role: Role, options: OutputOptions & { yes?: boolean }) => {
      const { api } = session;
      const user_id = await memberId(api, ref);
      if (!options.yes && process.stdin.isTTY) {
        const from = (await allPages(api.listMembers)).find((one) => one.user_id === user_id)?.role;
        if (from && (from === 'owner') !== (role === 'owner'))
          await confirm(`Change the role of ${ref} from ${from} to ${role}?`);
      }
      printOne(await api.setMemberRole({ user_id, role }), options);
    });

  withOutput(member.command('remove <member>'), 'json')
    .description(
      'remove a member, or yourself; their runs stop, agents on their machines are archived, and their Access is erased',
    )
    .option('--yes', 'do not ask first')
    .action(async (ref: string, options: OutputOptions & { yes?: boolean }) => {
      const { api } = session;
      const user_id = await memberId(api, ref);
      if (!options.yes) await confirm(`Remove ${ref} from the workspace?`);
      printOne(await api.removeMember({ user_id }), options);
    });
}
