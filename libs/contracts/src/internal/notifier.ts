import { LIVE_CHANGES, type ChangeNote } from '../live-changes.js';
import { WEBHOOK_EVENTS } from '../webhook-events.js';
import { declarationsOf } from './declarations.js';

const { command, handlers } = declarationsOf('notifier');

const typesIn = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table)[];

/** With `missed`, some changes went unnoted, and every live stream is reset. */
export const noteChanges = command<{ notes: (ChangeNote & { workspace_id: string })[]; missed: boolean }>(
  'noteChanges',
  { once: true },
);

export const notifierHandlers = handlers({
  announce: typesIn(LIVE_CHANGES),
  resetFeed: ['workspace.restored'],
  closeFeed: ['workspace.deleted'],
  queueDeliveries: typesIn(WEBHOOK_EVENTS),
  forgetWebhooks: ['workspace.deleted'],
});
