import { allPages } from '@retinue/client';
import type { Json, Revision, RevisionDiff } from '@retinue/contracts';
import type { Command } from 'commander';
import { wholeNumber } from '../input.js';
import { printable, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { onAgent } from '../references.js';
import type { Session } from '../session.js';
import { warnIfSecretsWait } from './agent-secrets.js';

const COLUMNS: Columns<Revision> = {
  REVISION: ({ revision }) => revision,
  TIME: ({ created_at }) => created_at,
  AUTHOR: ({ author_id }, shorten) => (author_id ? shorten(author_id) : 'Retinue'),
  CHANGED: ({ changed }) => changed.join(', ') || 'created',
};

const asLines = (value: Json): string => `${typeof value === 'string' ? value : JSON.stringify(value, null, 2)}\n`;

async function printPatch({ from, to, changes, also_changed }: RevisionDiff): Promise<void> {
  const { createTwoFilesPatch } = await import('diff');
  for (const { field, before, after } of changes) {
    const patch = createTwoFilesPatch(
      `${field}@${from}`,
      `${field}@${to}`,
      asLines(before),
      asLines(after),
      undefined,
      undefined,
      { timeout: 5_000 },
    );
    process.stdout.write(printable(patch?.replace(/^=+\n/, '') ?? `${field} differs too much to show.\n`));
  }
  if (also_changed.length > 0) console.log(`Also changed, and not kept in revisions: ${also_changed.join(', ')}`);
}

export function agentHistoryCommands(agent: Command, session: Session): void {
  withOutput(agent.command('revisions <agent>'), 'table')
    .description("list an agent's revisions, newest first")
    .action(async (ref: string, options: OutputOptions) => {
      const { api, agent_id } = await onAgent(session, ref);
      printList(await allPages((paging) => api.listRevisions({ agent_id, ...paging })), options, COLUMNS);
    });

  withOutput(agent.command('diff <agent>'), 'json')
    .description('compare two revisions; --output table shows a unified diff')
    .argument('<from>', 'a revision', wholeNumber)
    .argument('[to]', 'the latest by default', wholeNumber)
    .action(async (ref: string, revision: number, to: number | undefined, options: OutputOptions) => {
      const { api, agent_id } = await onAgent(session, ref);
      const diff = await api.diffRevisions({ agent_id, revision, to });
      await (options.output === 'json' ? Promise.resolve(printOne(diff, options)) : printPatch(diff));
    });

  withOutput(agent.command('rollback <agent>'), 'json')
    .description("go back to a revision's settings; variables, MCP servers and Access stay as they are")
    .argument('<revision>', 'as listed by "agent revisions"', wholeNumber)
    .action(async (ref: string, revision: number, options: OutputOptions) => {
      const { api, agent_id } = await onAgent(session, ref);
      printOne(await api.rollBackAgent({ agent_id, revision }), options);
      await warnIfSecretsWait(api, agent_id);
    });
}
