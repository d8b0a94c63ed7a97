import type { WaitingText } from '@retinue/contracts';
import type { Command } from 'commander';
import { confirm } from '../input.js';
import { notice, printable, printList, withOutput, type Columns, type OutputOptions } from '../output.js';
import type { Session } from '../session.js';

const nameOf = ({ kind }: WaitingText): string => kind.replace('_', ' ');

const COLUMNS: Columns<WaitingText> = {
  ID: ({ id }, shorten) => shorten(id),
  WHAT: nameOf,
  AUTHOR: ({ author_name }) => author_name,
  'NOT GIVEN TO': ({ agent_names }) => agent_names.join(', '),
  TEXT: ({ text }) => text,
};

const MORE = 'Further comments wait, and are listed once these are accepted.';

/** The text is indented, so that it cannot pass for the heading of another. */
const inFull = (waiting: WaitingText): string =>
  `${nameOf(waiting)} by ${waiting.author_name}, for ${waiting.agent_names.join(', ')}:\n${waiting.text.replaceAll(/^/gm, '    ')}\n`;

function chosenOf(items: WaitingText[], refs: string[]): WaitingText[] {
  if (refs.length === 0) return items;
  return refs.map((ref) => {
    const found = items.filter(({ id, comment_id }) => id.startsWith(ref) || comment_id?.startsWith(ref));
    if (found.length !== 1)
      throw new Error(`"${ref}" is not the id of one text that waits. See "retinue issue waiting".`);
    return found[0]!;
  });
}

export function waitingTextCommands(issue: Command, session: Session): void {
  withOutput(issue.command('waiting <issue>'), 'table')
    .description('list the text that its agents are not given until someone who may run them accepts it')
    .action(async (issue_id: string, options: OutputOptions) => {
      const { items, has_more } = await session.api.listWaitingText({ issue_id });
      printList(items, options, COLUMNS);
      if (has_more) notice(MORE);
    });

  issue
    .command('accept <issue> [id...]')
    .description(
      'show the text that waits, or some of it, and accept it for the agents that you may run; this starts none',
    )
    .option('--yes', 'do not ask first')
    .action(async (issue_id: string, refs: string[], { yes }: { yes?: boolean }) => {
      const { api } = session;
      const named = chosenOf((await api.listWaitingText({ issue_id })).items, refs);
      if (named.length === 0) return notice('Nothing waits to be accepted.');
      const chosen = named.filter(({ can_accept }) => can_accept);
      if (chosen.length === 0)
        throw new Error(`Only someone who may run ${named[0]!.agent_names.join(' or ')} can accept this.`);
      for (const waiting of chosen) console.log(printable(inFull(waiting)));
      if (!yes) await confirm('Accept this?');
      const left = await api.acceptText({ issue_id, ids: chosen.map(({ id }) => id) });
      notice(
        left.items.length > 0
          ? `Accepted. Other text still waits: see "retinue issue waiting ${issue_id}".`
          : 'Accepted.',
      );
    });
}
