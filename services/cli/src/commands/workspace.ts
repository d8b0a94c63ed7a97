import type { Network, Workspace } from '@retinue/contracts';
import type { Command } from 'commander';
import { Bases, withBase, type BaseFlags } from '../bases.js';
import { confirm, readThreeWay, threeWay, wholeNumber, type Options } from '../input.js';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { apiFor } from '../references.js';
import type { Session } from '../session.js';
import { networkOption } from './agent-flags.js';
import { workspaceBudgetCommands } from './budget.js';
import { workspaceMcpCommands } from './mcp.js';
import { memberCommands } from './member.js';
import { revisionCommands } from './revisions.js';

type WorkspaceFlags = Options & OutputOptions & { name?: string; slug?: string; issuePrefix?: string };

const COLUMNS: Columns<Workspace> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  SLUG: ({ slug }) => slug,
  ROLE: ({ role }) => role,
};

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
  description: await readThreeWay(flags, 'description'),
  context: await readThreeWay(flags, 'context'),
});

export function workspaceCommands(program: Command, session: Session): void {
  const workspace = program.command('workspace').description('workspaces and their members');
  const bases = new Bases(session);

  withOutput(workspace.command('list'), 'table')
    .description('list your workspaces')
    .action(async (options: OutputOptions) => printList((await session.api.listWorkspaces()).items, options, COLUMNS));

  withOutput(workspace.command('get [workspace]'), 'json')
    .description('show a workspace')
    .action(async (ref: string | undefined, options: OutputOptions) =>
      printOne(bases.shown(await (await apiFor(session, ref)).getWorkspace()), options),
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

  withBase(withWorkspaceFlags(workspace.command('update [workspace]')))
    .description("change a workspace's settings")
    .option('--max-chain-links <count>', 'how many times in a row one agent may start another', wholeNumber)
    .option('--max-chain-runs <count>', 'how many runs one action of a person may lead to', wholeNumber)
    .addOption(networkOption('restricted requires that of every agent; internet lets each choose'))
    .action(
      async (
        ref: string | undefined,
        flags: WorkspaceFlags & BaseFlags & { maxChainLinks?: number; maxChainRuns?: number; network?: Network },
      ) => {
        const changes = {
          ...(await readWorkspaceFlags(flags)),
          max_chain_links: flags.maxChainLinks,
          max_chain_runs: flags.maxChainRuns,
          network: flags.network,
        };
        const api = await apiFor(session, ref);
        const { id } = await api.getWorkspace();
        const { description, context } = changes;
        const send = (base_revision?: number) => api.updateWorkspace({ ...changes, base_revision });
        printOne(await bases.edit({ id, texts: { description, context }, flags, send }), flags);
      },
    );

  withOutput(workspace.command('delete <workspace>'), 'json')
    .description('delete a workspace that you own, with all that is in it; this cannot be undone')
    .option('--yes', 'do not ask first')
    .action(async (ref: string, options: OutputOptions & { yes?: boolean }) => {
      const api = await apiFor(session, ref);
      const { name, slug } = await api.getWorkspace();
      if (!options.yes) await confirm(`Delete the workspace "${name}", with its agents, skills and tasks?`);
      printOne(await api.deleteWorkspace({ confirm: slug }), options);
    });

  revisionCommands(workspace, session, {
    noun: 'workspace',
    holds: 'its description and context',
    find: async (_, ref) => ({ workspace_id: (await (await apiFor(session, ref)).getWorkspace()).id }),
    operations: (api) => [api.listWorkspaceRevisions, api.diffWorkspaceRevisions, api.rollBackWorkspace],
  });
  memberCommands(workspace, session);
  workspaceBudgetCommands(workspace, session);
  workspaceMcpCommands(workspace, session);
}
