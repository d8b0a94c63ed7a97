import { allPages, type Client } from '@retinue/client';
import type { Webhook, WebhookDelivery, WebhookWithSecret } from '@retinue/contracts';
import { until } from '@retinue/flow';
import { Option, type Command } from 'commander';
import { confirm, readThreeWay, repeatable, threeWay, wholeNumber, type Options } from '../input.js';
import {
  notice,
  printFirst,
  printList,
  printOne,
  printRow,
  withOutput,
  type Columns,
  type OutputOptions,
} from '../output.js';
import { closest, isUuid, webhookId } from '../references.js';
import type { Session } from '../session.js';

type SettingFlags = Options & OutputOptions & { name?: string; events?: string[] };

const LONGEST_WAIT_MS = 90_000;
const DELIVERIES_SEARCHED = 2_000;

const WEBHOOK_COLUMNS: Columns<Webhook> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  STATE: ({ disabled_reason, failing_since }) =>
    disabled_reason ? `disabled (${disabled_reason})` : failing_since ? 'failing' : 'enabled',
  EVENTS: ({ events }) => events.join(','),
  URL: ({ url }) => url,
};

const DELIVERY_COLUMNS: Columns<WebhookDelivery> = {
  ID: ({ id }, shorten) => shorten(id),
  TIME: ({ created_at }) => created_at,
  EVENT: ({ event_type }) => event_type,
  STATUS: ({ status }) => status,
  ATTEMPTS: ({ attempts }) => attempts.length,
  NEXT: ({ next_attempt_at }) => next_attempt_at,
  ERROR: ({ attempts }) => attempts.at(-1)?.error,
};

const withSettings = (command: Command): Command =>
  threeWay(withOutput(command, 'json'), 'url', 'where to post')
    .option('--events <types>', "comma-separated, such as task.ended,'issue.*' or '*'; repeatable", repeatable)
    .option('--name <name>', "the URL's host by default");

const readSettings = async (flags: SettingFlags) => ({
  name: flags.name,
  url: await readThreeWay(flags, 'url'),
  events: flags.events?.flatMap((types) => types.split(/[\s,]+/).filter(Boolean)),
});

function printWithSecret(webhook: WebhookWithSecret, options: OutputOptions): void {
  printOne(webhook, options);
  notice('Give the secret to the receiver now. It is not shown again.');
}

async function deliveryId(api: Client, webhook_id: string, ref: string): Promise<string> {
  if (isUuid(ref)) return ref;
  const recent = await allPages((paging) => api.listWebhookDeliveries({ webhook_id, ...paging }), DELIVERIES_SEARCHED);
  return closest(recent, 'recent delivery', ref, 'delivery_not_found');
}

/** Waits for the attempt that was just asked for. The command fails if that does. */
async function printOutcome(api: Client, asked: WebhookDelivery, options: OutputOptions): Promise<void> {
  const outcome = await until(
    'the attempt',
    async () => {
      const delivery = await api.getWebhookDelivery({ webhook_id: asked.webhook_id, delivery_id: asked.id });
      return delivery.attempts.at(-1)?.ended_at !== asked.attempts.at(-1)?.ended_at && delivery;
    },
    LONGEST_WAIT_MS,
  );
  printRow(outcome, options, DELIVERY_COLUMNS);
  if (outcome.status !== 'delivered') throw new Error(outcome.attempts.at(-1)!.error!);
}

function deliveryCommands(webhook: Command, session: Session): void {
  withOutput(webhook.command('test <webhook>'), 'table')
    .description('send a test event; exit 1 if it is not taken')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      await printOutcome(api, await api.testWebhook({ webhook_id: await webhookId(api, ref) }), options);
    });

  withOutput(webhook.command('deliveries <webhook>'), 'table')
    .description('list deliveries, newest first; as JSON, with their payloads and attempts')
    .addOption(new Option('--status <status>', 'only these').choices(['pending', 'delivered', 'failed']))
    .option('--limit <count>', 'at most this many', wholeNumber, 50)
    .action(async (ref: string, options: OutputOptions & { status?: WebhookDelivery['status']; limit: number }) => {
      const { api } = session;
      const filters = { webhook_id: await webhookId(api, ref), status: options.status };
      await printFirst((paging) => api.listWebhookDeliveries({ ...filters, ...paging }), options, DELIVERY_COLUMNS);
    });

  withOutput(webhook.command('redeliver <webhook> [delivery]'), 'table')
    .description('send a delivery again; exit 1 if it is not taken')
    .option('--failed', 'queue all that have failed, without waiting')
    .action(async (ref: string, delivery: string | undefined, options: OutputOptions & { failed?: boolean }) => {
      if (!delivery === !options.failed) throw new Error('Give either a delivery or --failed.');
      const { api } = session;
      const webhook_id = await webhookId(api, ref);
      const redeliver = (delivery_id: string) => api.redeliverWebhook({ webhook_id, delivery_id });
      if (delivery) return printOutcome(api, await redeliver(await deliveryId(api, webhook_id, delivery)), options);
      const failed = await allPages((paging) => api.listWebhookDeliveries({ webhook_id, status: 'failed', ...paging }));
      const queued: WebhookDelivery[] = [];
      for (const { id } of failed.toReversed()) queued.push(await redeliver(id));
      printList(queued, options, DELIVERY_COLUMNS);
    });
}

export function webhookCommands(program: Command, session: Session): void {
  const webhook = program.command('webhook').description('post events to other systems (admins only)');
  const refTo = async (ref: string) => ({ webhook_id: await webhookId(session.api, ref) });

  withOutput(webhook.command('events'), 'table')
    .description('list the types of event')
    .action(async (options: OutputOptions) =>
      printList((await session.api.listWebhookEvents()).items, options, {
        TYPE: ({ type }) => type,
        DATA: ({ fields }) => fields.join(', '),
      }),
    );

  withOutput(webhook.command('list'), 'table')
    .description("list the workspace's webhooks")
    .action(async (options: OutputOptions) =>
      printList((await session.api.listWebhooks()).items, options, WEBHOOK_COLUMNS),
    );

  withOutput(webhook.command('get <webhook>'), 'json')
    .description('show a webhook')
    .action(async (ref: string, options: OutputOptions) =>
      printOne(await session.api.getWebhook(await refTo(ref)), options),
    );

  withSettings(webhook.command('create'))
    .description('add a webhook, and print its secret')
    .action(async (flags: SettingFlags) => {
      const { url, events, name } = await readSettings(flags);
      if (!url || !events) throw new Error('Give --url and --events. "retinue webhook events" lists the types.');
      printWithSecret(await session.api.createWebhook({ url, events, name }), flags);
    });

  withSettings(webhook.command('update <webhook>'))
    .description('change a webhook; --events replaces its list')
    .action(async (ref: string, flags: SettingFlags) =>
      printOne(await session.api.updateWebhook({ ...(await refTo(ref)), ...(await readSettings(flags)) }), flags),
    );

  for (const [verb, enabled] of [
    ['enable', true],
    ['disable', false],
  ] as const)
    withOutput(webhook.command(`${verb} <webhook>`), 'json')
      .description(enabled ? 'send events again, from now on' : 'stop sending events')
      .action(async (ref: string, options: OutputOptions) =>
        printOne(await session.api.updateWebhook({ ...(await refTo(ref)), enabled }), options),
      );

  withOutput(webhook.command('rotate-secret <webhook>'), 'json')
    .description('print a new secret')
    .option('--overlap-hours <hours>', 'how long the old one signs too; 24 by default, 0 if it has leaked', wholeNumber)
    .action(async (ref: string, options: OutputOptions & { overlapHours?: number }) =>
      printWithSecret(
        await session.api.rotateWebhookSecret({ ...(await refTo(ref)), overlap_hours: options.overlapHours }),
        options,
      ),
    );

  withOutput(webhook.command('delete <webhook>'), 'json')
    .description('delete a webhook with its deliveries')
    .option('--yes', 'do not ask')
    .action(async (ref: string, options: OutputOptions & { yes?: boolean }) => {
      const target = await refTo(ref);
      if (!options.yes) await confirm(`Delete the webhook "${ref}", its secret and its deliveries?`);
      printOne(await session.api.deleteWebhook(target), options);
    });

  deliveryCommands(webhook, session);
}
