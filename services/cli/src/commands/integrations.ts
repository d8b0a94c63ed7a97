import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '@retinue/client';
import type { CatalogueService, Connecting, Integration } from '@retinue/contracts';
import { Option, type Command } from 'commander';
import { openInBrowser } from '../browser-sign-in.js';
import { askSecret, readSecretText, threeWay, type Options } from '../input.js';
import { notice, printList, printOne, printRow, withOutput, type Columns, type OutputOptions } from '../output.js';
import { closest, onAgent } from '../references.js';
import type { Session } from '../session.js';
import { warnOfAccounts } from '../sharing.js';

const SIGN_IN_MS = 15 * 60_000;
const POLL_MS = 500;

interface Flags extends Options, OutputOptions {
  name?: string;
  transport?: 'http' | 'sse';
  header?: string;
  clientId?: string;
  scope?: string;
  wait: boolean;
}

const STATUSES = { pending: 'Sign-in unfinished', connected: 'Connected', lapsed: 'Reconnect' };

const COLUMNS: Columns<Integration> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  HOST: ({ host }) => host,
  METHOD: ({ method }) => method,
  STATUS: ({ status }) => STATUSES[status],
  ENABLED: ({ enabled }) => enabled,
};

const CATALOGUE: Columns<CatalogueService> = {
  SERVICE: ({ id }) => id,
  NAME: ({ label }) => label,
  METHODS: ({ methods }) => methods.join(', '),
  URL: ({ url }) => url,
  NOTE: ({ note = '' }) => note,
};

function withCredentials(command: Command): Command {
  threeWay(command, 'token', 'connect by this token, and not by OAuth; prefer a file or stdin')
    .option('--header <name>', 'the header that carries the token, if not "Authorization: Bearer"')
    .option('--client-id <id>', 'an OAuth app of your own');
  threeWay(command, 'client-secret', "that app's secret")
    .option('--scope <scopes>', 'OAuth scopes, with spaces between')
    .option('--no-wait', 'print the sign-in link and end, as it does with no terminal');
  return withOutput(command, 'table');
}

const credentialsIn = async (flags: Flags) => ({
  token: await readSecretText(flags, 'token'),
  header: flags.header,
  client_id: flags.clientId,
  client_secret: await readSecretText(flags, 'client-secret'),
  scope: flags.scope,
});

async function onIntegration(session: Session, agentRef: string, ref: string) {
  const { api, agent_id } = await onAgent(session, agentRef);
  const { items } = await api.listIntegrations({ agent_id });
  return { api, key: { agent_id, integration_id: closest(items, 'integration', ref, 'integration_not_found') } };
}

async function signedIn(api: Client, { id, agent_id, updated_at }: Integration): Promise<Integration> {
  for (const deadline = performance.now() + SIGN_IN_MS; performance.now() < deadline; await delay(POLL_MS)) {
    const now = (await api.listIntegrations({ agent_id })).items.find((integration) => integration.id === id);
    if (!now) throw new Error('The integration was removed meanwhile.');
    if (now.status === 'connected' && now.updated_at !== updated_at) return now;
  }
  throw new Error('The sign-in was not finished in time. Connect again.');
}

async function report(api: Client, connecting: Connecting, flags: Flags): Promise<void> {
  const { authorization_url: link, warning } = connecting;
  let { integration } = connecting;
  if (warning) notice(`Warning: ${warning}`);
  warnOfAccounts(await api.getAgent({ agent_id: integration.agent_id }), [integration]);
  const waits = link && flags.wait && process.stderr.isTTY;
  if (link)
    notice(
      `To connect ${integration.name}, sign in here:\n\n  ${link}\n\n` +
        'If the browser cannot finish it, give the address that it ends at to "retinue agent integration finish".\n',
    );
  if (waits) {
    openInBrowser(link);
    integration = await signedIn(api, integration);
  }
  if (flags.output === 'json') printOne(waits ? { integration } : connecting, flags);
  else printList([integration], flags, COLUMNS);
}

export function agentIntegrationCommands(agent: Command, session: Session): void {
  const group = agent.command('integration').description('outside services that an agent uses through your account');

  withOutput(group.command('catalogue'), 'table')
    .description('list the services that can be connected by name')
    .action(async (flags: Flags) =>
      printList((await session.api.listIntegrationCatalogue({})).items, flags, CATALOGUE),
    );

  withOutput(group.command('list <agent>'), 'table')
    .description('list its integrations; credentials are never shown')
    .action(async (ref: string, flags: Flags) => {
      const { api, agent_id } = await onAgent(session, ref);
      printList((await api.listIntegrations({ agent_id })).items, flags, COLUMNS);
    });

  withCredentials(group.command('connect <agent> <service-or-url>'))
    .description('connect a service from the catalogue, or any remote MCP server, to an agent you own')
    .option('--name <name>', 'what the tool calls it')
    .addOption(new Option('--transport <transport>', 'sse by default if the URL ends in /sse').choices(['http', 'sse']))
    .action(async (ref: string, target: string, flags: Flags) => {
      const credentials = await credentialsIn(flags);
      const { api, agent_id } = await onAgent(session, ref);
      const { name, transport } = flags;
      const server = /[:/.]/.test(target) ? { url: target } : { service: target };
      const note = (await api.listIntegrationCatalogue({})).items.find(({ id }) => id === target.toLowerCase())?.note;
      if (note) notice(note);
      await report(api, await api.connectIntegration({ agent_id, ...server, name, transport, ...credentials }), flags);
    });

  withCredentials(group.command('reconnect <agent> <integration>'))
    .description('give it a new token, or sign in again')
    .action(async (ref: string, integration: string, flags: Flags) => {
      const credentials = await credentialsIn(flags);
      const { api, key } = await onIntegration(session, ref, integration);
      await report(api, await api.reconnectIntegration({ ...key, ...credentials }), flags);
    });

  withOutput(group.command('finish'), 'table')
    .description('finish a sign-in with the address that the browser ended at, which is asked for or read from stdin')
    .action(async (flags: Flags) => {
      const returned_url = await askSecret('Address: ');
      printRow(await session.api.finishConnection({ returned_url }), flags, COLUMNS);
    });

  for (const [name, enabled] of [
    ['enable', true],
    ['disable', false],
  ] as const)
    withOutput(group.command(`${name} <agent> <integration>`), 'table')
      .description(enabled ? 'switch it on, from the next run' : 'switch it off, and keep its credentials')
      .action(async (ref: string, integration: string, flags: Flags) => {
        const { api, key } = await onIntegration(session, ref, integration);
        printRow(await api.switchIntegration({ ...key, enabled }), flags, COLUMNS);
      });

  withOutput(group.command('remove <agent> <integration>'), 'table')
    .description('remove it, and erase its credentials')
    .action(async (ref: string, integration: string, flags: Flags) => {
      const { api, key } = await onIntegration(session, ref, integration);
      const removed = await api.removeIntegration(key);
      if (flags.output === 'json') printOne(removed, flags);
      else notice(`Removed ${removed.name}.`);
    });
}
