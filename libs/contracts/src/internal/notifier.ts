import { LIVE_CHANGES } from '../live-changes.js';
import { WEBHOOK_EVENTS } from '../webhook-events.js';
import { declarationsOf } from './declarations.js';

const { handlers } = declarationsOf('notifier');

const typesIn = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table)[];

export const notifierHandlers = handlers({
  announce: typesIn(LIVE_CHANGES).filter((type) => LIVE_CHANGES[type] !== null),
  resetFeed: ['workspace.restored'],
  closeFeed: ['workspace.deleted'],
  queueDeliveries: typesIn(WEBHOOK_EVENTS),
  disableWebhooksOf: ['member.handed_over'],
  forgetWebhooks: ['workspace.deleted'],
});
