import type { ParkedEvent } from '@retinue/bus';
import type { DomainEvent } from '@retinue/contracts';
import { RetinueError } from '@retinue/contracts/errors';
import type { ParkedSelection } from '@retinue/home';
import type { Command } from 'commander';
import { confirm } from '../input.js';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import type { Session } from '../session.js';
import { standalone } from '../standalone.js';

type ParkedView = Omit<ParkedEvent, 'body'> & { event?: Partial<DomainEvent> | null; body?: string };

interface SelectionFlags {
  all?: boolean;
  consumer?: string;
}

const COLUMNS: Columns<ParkedView> = {
  NUMBER: ({ number }) => number,
  CONSUMER: ({ consumer }) => consumer,
  HANDLER: ({ handler }) => handler,
  TYPE: ({ event }) => event?.type,
  PARKED: ({ parked_at }) => parked_at,
  ERROR: ({ error }) => error,
};

/** A body that is not JSON, which may be why it was parked, is shown as it is. */
function viewOf({ body, ...parked }: ParkedEvent): ParkedView {
  try {
    return { ...parked, event: JSON.parse(body) as DomainEvent };
  } catch {
    return { ...parked, body };
  }
}

function numberOf(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text))
    throw RetinueError.invalid('an event', 'is named by its NUMBER in "admin parked list"');
  return Number(text);
}

const withSelection = (command: Command): Command =>
  command
    .option('--all', 'every parked event, oldest first')
    .option('--consumer <service>', "with --all, only this service's");

export function parkedCommands(admin: Command, session: Session): void {
  const parked = admin.command('parked').description('events that a service kept failing on');

  function selectionOf(numbers: string[], { all = false, consumer }: SelectionFlags): ParkedSelection {
    if (all === numbers.length > 0 || (consumer !== undefined && !all))
      throw new RetinueError(
        'invalid_input',
        'Give either the numbers of events, or --all with an optional --consumer.',
      );
    return { profile: session.profile, consumer, numbers: all ? undefined : numbers.map(numberOf) };
  }

  withOutput(parked.command('list'), 'table')
    .description('list them, oldest first')
    .option('--consumer <service>', "only this service's")
    .action(async (options: OutputOptions & SelectionFlags) => {
      const views: ParkedView[] = [];
      await (
        await standalone()
      ).parkedEvents.read(selectionOf([], { ...options, all: true }), (event) => views.push(viewOf(event)));
      printList(views, options, COLUMNS);
    });

  withOutput(parked.command('show <number>'), 'json')
    .description('print one whole, with the error that parked it')
    .action(async (number: string, options: OutputOptions) =>
      (await standalone()).parkedEvents.read(selectionOf([number], {}), (event) => printOne(viewOf(event), options)),
    );

  withSelection(parked.command('replay [numbers...]'))
    .description('give them again to the handler that failed; one that fails again stays parked')
    .action(async (numbers: string[], flags: SelectionFlags) =>
      (await standalone()).parkedEvents.replay(selectionOf(numbers, flags), ({ number, consumer }, error) => {
        if (error === undefined) return notice(`Replayed ${number} to ${consumer}.`);
        notice(`${number} stays parked. ${consumer} failed again: ${error}`);
        process.exitCode = 1;
      }),
    );

  withSelection(parked.command('discard [numbers...]'))
    .description('delete them unhandled')
    .option('--yes', 'do not ask')
    .action(async (numbers: string[], flags: SelectionFlags & { yes?: boolean }) => {
      const selection = selectionOf(numbers, flags);
      if (!flags.yes) await confirm('Discard for good? An event that audit parked will never be in the audit log.');
      await (await standalone()).parkedEvents.discard(selection, ({ number }) => notice(`Discarded ${number}.`));
    });
}
