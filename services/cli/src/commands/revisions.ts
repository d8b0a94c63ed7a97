import { allPages, type Client } from '@retinue/client';
import type { Json, Page, TextDiff, TextRevision } from '@retinue/contracts';
import type { Command } from 'commander';
import { Bases } from '../bases.js';
import { wholeNumber } from '../input.js';
import { printable, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import type { Session } from '../session.js';

type Diff = TextDiff & { also_changed?: string[] };

/** These are the three operations on revisions, for a thing that `Key` names. */
interface Revised<Key> {
  /** This is the name of the commands' argument. */
  noun: string;
  /** This says what a revision holds, as in "its title and description". */
  holds: string;
  find: (api: Client, ref: string) => Key | Promise<Key>;
  operations: (
    api: Client,
  ) => [
    list: (input: Key & { cursor?: string; limit: number }) => Promise<Page<TextRevision>>,
    diff: (input: Key & { revision: number; to?: number }) => Promise<Diff>,
    rollBack: (input: Key & { revision: number }) => Promise<{ id: string }>,
  ];
  afterRollBack?: (api: Client, key: Key) => Promise<void>;
}

const COLUMNS: Columns<TextRevision> = {
  REVISION: ({ revision }) => revision,
  TIME: ({ created_at }) => created_at,
  AUTHOR: ({ author_id, author_name }, shorten) => author_name ?? (author_id ? shorten(author_id) : 'Retinue'),
  CHANGED: ({ changed }) => changed.join(', ') || 'created',
};

const asLines = (value: Json): string => `${typeof value === 'string' ? value : JSON.stringify(value, null, 2)}\n`;

async function printPatch({ from, to, changes, also_changed = [] }: Diff): Promise<void> {
  const { createTwoFilesPatch } = await import('diff');
  for (const { field, before, after } of changes) {
    const patch = createTwoFilesPatch(
      `${field}@${from}`,
      `${field}@${to}`,
      before === null ? '' : asLines(before),
      after === null ? '' : asLines(after),
      undefined,
      undefined,
      { timeout: 5_000 },
    );
    process.stdout.write(printable(patch?.replace(/^=+\n/, '') ?? `${field} differs too much to show.\n`));
  }
  if (also_changed.length > 0) console.log(`Also changed, and not kept in revisions: ${also_changed.join(', ')}`);
}

/** Adds `revisions`, `diff` and `rollback` to a group of commands. */
export function revisionCommands<Key extends object>(group: Command, session: Session, revised: Revised<Key>): void {
  const { noun, holds, find, operations } = revised;
  async function open(ref: string) {
    const { api } = session;
    const [list, diff, rollBack] = operations(api);
    return { key: await find(api, ref), list, diff, rollBack };
  }

  withOutput(group.command(`revisions <${noun}>`), 'table')
    .description(`list the revisions of ${holds}, newest first`)
    .action(async (ref: string, options: OutputOptions) => {
      const { key, list } = await open(ref);
      printList(await allPages((paging) => list({ ...key, ...paging })), options, COLUMNS);
    });

  withOutput(group.command(`diff <${noun}>`), 'json')
    .description('compare two revisions; --output table shows a unified diff')
    .argument('<from>', 'a revision', wholeNumber)
    .argument('[to]', 'the latest by default', wholeNumber)
    .action(async (ref: string, revision: number, to: number | undefined, options: OutputOptions) => {
      const { key, diff } = await open(ref);
      const difference = await diff({ ...key, revision, to });
      if (options.output === 'json') printOne(difference, options);
      else await printPatch(difference);
    });

  withOutput(group.command(`rollback <${noun}>`), 'json')
    .description(`go back to a revision of ${holds}`)
    .argument('<revision>', 'as listed by "revisions"', wholeNumber)
    .action(async (ref: string, revision: number, options: OutputOptions) => {
      const { key, rollBack } = await open(ref);
      const saved = await rollBack({ ...key, revision });
      new Bases(session).forget(saved.id);
      printOne(saved, options);
      await revised.afterRollBack?.(session.api, key);
    });
}
