import { once } from 'node:events';
import { eachPage, hasCode, type Client } from '@retinue/client';
import type { AuditRecord } from '@retinue/contracts';
import type { Command } from 'commander';
import ms from 'ms';
import { wholeNumber } from '../input.js';
import { asJson, printFirst, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { agentId, memberId } from '../references.js';
import type { Session } from '../session.js';

type Filters = OutputOptions & { agent?: string; actor?: string; action?: string; since?: string; limit: number };

const nameIn = ({ names = {} }: AuditRecord, id: string): string | undefined =>
  Object.hasOwn(names, id) ? (names[id] as string) : undefined;

function detailsOf(record: AuditRecord): string {
  const { agent_id: _agent, ...details } = record.details;
  return JSON.stringify(details, (_, value: unknown) => (typeof value === 'string' && nameIn(record, value)) || value);
}

const COLUMNS: Columns<AuditRecord> = {
  SEQ: ({ seq }) => seq,
  TIME: ({ created_at }) => created_at,
  ACTION: ({ action }) => action,
  ACTOR: (record, shorten) =>
    `${record.actor_type} ${nameIn(record, record.actor_id ?? '') ?? shorten(record.actor_id ?? '')}`,
  AGENT: (record, shorten) => nameIn(record, record.agent_id ?? '') ?? shorten(record.agent_id ?? ''),
  DETAILS: detailsOf,
};

function asTime(since: string): string {
  if (/^\d{4}-\d\d-\d\d$/.test(since)) return `${since}T00:00:00Z`;
  const ago = /^\d+ ?[a-z]+$/i.test(since) ? ms(since as ms.StringValue) : undefined;
  return ago ? new Date(Date.now() - ago).toISOString() : since;
}

const withFilters = (command: Command): Command =>
  command
    .option('--agent <agent>', 'only those about this agent')
    .option('--actor <actor>', 'only those by this member (id or email) or agent')
    .option('--action <action>', 'an action such as agent.created, or a family such as agent')
    .option('--since <time>', 'an RFC 3339 time, a date in UTC, or an age such as 2h');

const actorId = (api: Client, ref: string): Promise<string> =>
  memberId(api, ref).catch((error: unknown) => {
    if (!hasCode(error, 'member_not_found')) throw error;
    return agentId(api, ref).catch(() => Promise.reject(error));
  });

const readFilters = async (api: Client, options: Filters) => ({
  agent_id: options.agent && (await agentId(api, options.agent)),
  actor_id: options.actor && (await actorId(api, options.actor)),
  action: options.action,
  since: options.since && asTime(options.since),
});

export function auditCommands(program: Command, session: Session): void {
  const audit = program.command('audit').description('who did what (admins only)');

  withOutput(withFilters(audit.command('list')), 'table')
    .description('list audit records, newest first')
    .option('--limit <count>', 'at most this many', wholeNumber, 100)
    .action(async (options: Filters) => {
      const { api } = session;
      const filters = await readFilters(api, options);
      await printFirst((paging) => api.listAudit({ ...filters, ...paging }), options, COLUMNS);
    });

  withFilters(audit.command('export'))
    .description('print the records, oldest first, as a line of JSON each')
    .action(async (options: Filters) => {
      const { api } = session;
      const filters = { ...(await readFilters(api, options)), oldest_first: true };
      for await (const records of eachPage((paging) => api.listAudit({ ...filters, ...paging }))) {
        if (!process.stdout.write(records.map((record) => `${asJson(record)}\n`).join('')))
          await once(process.stdout, 'drain');
      }
    });

  withOutput(audit.command('verify'), 'json')
    .description('check the hash chain; exit 1 if a record was edited, removed or reordered')
    .action(async (options: OutputOptions) => {
      const { api } = session;
      let verification = await api.verifyAudit();
      while (!verification.complete) verification = await api.verifyAudit({ after: verification.checked });
      printOne(verification, options);
      if (!verification.valid) process.exitCode = 1;
    });
}
