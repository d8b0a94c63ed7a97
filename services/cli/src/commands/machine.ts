import { allPages } from '@retinue/client';
import type { JoinToken, Machine } from '@retinue/contracts';
import type { Command } from 'commander';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { joinTokenId, machineId } from '../references.js';
import type { Session } from '../session.js';
import { lastsAsLongAsYours } from '../sign-in.js';

const SHARED_COLUMNS: Columns<JoinToken | Machine> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  CREATED: ({ created_at }) => created_at,
};

const TOKEN_COLUMNS: Columns<JoinToken> = { ...SHARED_COLUMNS, EXPIRES: ({ expires_at }) => expires_at ?? 'never' };

const COLUMNS: Columns<Machine> = {
  ...SHARED_COLUMNS,
  MODE: ({ mode }) => mode,
  OWNER: ({ owner_id }, shorten) => shorten(owner_id),
};

export function machineCommands(program: Command, session: Session): void {
  const machine = program.command('machine').description('the computers enrolled in the workspace');

  withOutput(machine.command('list'), 'table')
    .description('list enrolled computers')
    .action(async (options: OutputOptions) => printList(await allPages(session.api.listMachines), options, COLUMNS));

  withOutput(machine.command('revoke <machine>'), 'json')
    .description('take a computer out of the workspace, and cancel what it is running')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.revokeMachine({ machine_id: await machineId(api, ref) }), options);
    });

  const token = machine
    .command('join-token')
    .description('tokens that enrol cloud runtimes, as RETINUE_JOIN_TOKEN (admins only)');

  withOutput(token.command('create'), 'json')
    .description('create a join token, which is shown this once')
    .requiredOption('--name <name>', 'what it is for')
    .action(async (options: OutputOptions & { name: string }) => {
      const created = await session.api.createJoinToken({ name: options.name });
      printOne(created, options);
      notice(lastsAsLongAsYours(created));
    });

  withOutput(token.command('list'), 'table')
    .description('list the join tokens')
    .action(async (options: OutputOptions) =>
      printList((await session.api.listJoinTokens()).items, options, TOKEN_COLUMNS),
    );

  withOutput(token.command('revoke <token>'), 'json')
    .description('revoke a join token; the machines that it enrolled stay')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.revokeJoinToken({ token_id: await joinTokenId(api, ref) }), options);
    });
}
