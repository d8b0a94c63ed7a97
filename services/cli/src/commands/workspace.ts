import { allPages } from '@retinue/client';
import type { Role, Workspace, WorkspaceMember } from '@retinue/contracts';
import { ROLES } from '@retinue/contracts/actors';
import { Argument, Option, type Command } from 'commander';
import { readThreeWay, threeWay, type Options } from '../input.js';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { memberId, workspaceId } from '../references.js';
import type { Session } from '../session.js';

type WorkspaceFlags = Options & OutputOptions & { name?: string; slug?: string; issuePrefix?: string };

const COLUMNS: Columns<Workspace> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  SLUG: ({ slug }) => slug,
  ROLE: ({ role }) => role,
};

const MEMBER_COLUMNS: Columns<WorkspaceMember> = {
  'USER ID': ({ user_id }, shorten) => shorten(user_id),
  NAME: ({ name }) => name,
  EMAIL: ({ email }) => email,
  ROLE: ({ role }) => role,
};

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '\\': '\\' };

/** Text given inline decodes `\n` and its kind. A file or standard input is taken as it is. */
async function readProse(flags: Options, name: string): Promise<string | undefined> {
  const text = await readThreeWay(flags, name);
  return flags[name] === undefined ? text : text?.replaceAll(/\\([nrt\\])/g, (_, letter: string) => ESCAPES[letter]!);
}

function withWorkspaceFlags(command: Command): Command {
  command
    .option('--name <name>', "the workspace's name")
    .option('--issue-prefix <prefix>', 'up to 10 capitals or digits');
  return withOutput(
    threeWay(threeWay(command, 'description', 'for people'), 'context', 'text given to every run'),
    'json',
  );
}

const readWorkspaceFlags = async (flags: WorkspaceFlags) => ({
  name: flags.name,
  issue_prefix: flags.issuePrefix,
  description: await readProse(flags, 'description'),
  context: await readProse(flags, 'context'),
});

/** A client for the named workspace, or the current one. */
export const apiFor = async (session: Session, ref: string | undefined) =>
  ref === undefined ? session.api : session.clientWith(session.token, await workspaceId(session.api, ref));

export function workspaceCommands(program: Command, session: Session): void {
  const workspace = program.command('workspace').description('workspaces and their members');

  withOutput(workspace.command('list'), 'table')
    .description('list your workspaces')
    .action(async (options: OutputOptions) => printList((await session.api.listWorkspaces()).items, options, COLUMNS));

  withOutput(workspace.command('get [workspace]'), 'json')
    .description('show a workspace')
    .action(async (ref: string | undefined, options: OutputOptions) =>
      printOne(await (await apiFor(session, ref)).getWorkspace(), options),
    );

  workspace
    .command('switch <workspace>')
    .description("make a workspace this profile's default")
    .action(async (ref: string) => {
      const { profile } = session;
      const { id, name } = await (await apiFor(session, ref)).getWorkspace();
      profile.update({ workspace_id: id });
      notice(`Now working in ${name}.`);
    });

  withWorkspaceFlags(workspace.command('create'))
    .description('create a workspace that you own; it needs --name')
    .option('--slug <slug>', 'permanent; made from the name by default')
    .action(async (flags: WorkspaceFlags) => {
      const { name, slug } = flags;
      if (name === undefined) throw new Error('A workspace needs --name.');
      printOne(await session.api.createWorkspace({ ...(await readWorkspaceFlags(flags)), name, slug }), flags);
    });

  withWorkspaceFlags(workspace.command('update [workspace]'))
    .description("change a workspace's settings")
    .action(async (ref: string | undefined, flags: WorkspaceFlags) =>
      printOne(await (await apiFor(session, ref)).updateWorkspace(await readWorkspaceFlags(flags)), flags),
    );

  const member = workspace.command('member').description("a workspace's members");

  withOutput(member.command('list [workspace]'), 'table')
    .description('list the members')
    .action(async (ref: string | undefined, options: OutputOptions) =>
      printList(await allPages((await apiFor(session, ref)).listMembers), options, MEMBER_COLUMNS),
    );

  withOutput(member.command('invite <email> [workspace]'), 'table')
    .description('invite someone; pass the code on yourself, for "retinue join"')
    .addOption(new Option('--role <role>', 'their role').choices(['member', 'admin']).default('member'))
    .action(async (email: string, ref: string | undefined, options: OutputOptions & { role: 'member' | 'admin' }) =>
      printOne(await (await apiFor(session, ref)).inviteMember({ email, role: options.role }), options),
    );

  withOutput(member.command('set-role <member>'), 'json')
    .description("change a member's role")
    .addArgument(new Argument('<role>', 'the new role').choices(ROLES))
    .action(async (ref: string, role: Role, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.setMemberRole({ user_id: await memberId(api, ref), role }), options);
    });
}
