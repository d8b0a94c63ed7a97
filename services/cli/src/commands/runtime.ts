import { allPages } from '@retinue/client';
import type { Machine, Runtime } from '@retinue/contracts';
import type { Command } from 'commander';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { machineId, runtimeId } from '../references.js';
import type { Session } from '../session.js';

const COLUMNS: Columns<Runtime> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  TOOL: ({ provider }) => provider,
  VERSION: ({ metadata }) => metadata.version,
  STATUS: ({ status }) => status,
  VISIBILITY: ({ visibility }) => visibility,
  ISOLATION: ({ metadata }) => metadata.isolation,
};

const MACHINE_COLUMNS: Columns<Machine> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  OWNER: ({ owner_id }, shorten) => shorten(owner_id),
  ENROLLED: ({ created_at }) => created_at,
};

export function runtimeCommands(program: Command, session: Session): void {
  const runtime = program.command('runtime').description('the coding tools on your machines');

  withOutput(runtime.command('list'), 'table')
    .description('list runtimes: each is one tool on one machine')
    .action(async (options: OutputOptions) => {
      const runtimes = await allPages(session.api.listRuntimes);
      printList(runtimes, options, COLUMNS);
      if (runtimes.length === 0)
        notice('No runtime yet. Install a coding tool on a machine, and run "retinue daemon start" there.');
      for (const { name, metadata } of runtimes) if (metadata.problem) notice(`${name}: ${metadata.problem}`);
    });

  const sharing = [
    ['share', 'public', 'let every member put agents on a runtime of yours'],
    ['unshare', 'private', "keep a runtime to yourself; other people's agents on it then wait"],
  ] as const;
  for (const [name, visibility, description] of sharing) {
    withOutput(runtime.command(`${name} <runtime>`), 'json')
      .description(description)
      .action(async (ref: string, options: OutputOptions) => {
        const { api } = session;
        printOne(await api.setRuntimeVisibility({ runtime_id: await runtimeId(api, ref), visibility }), options);
      });
  }

  const machine = program.command('machine').description('the computers enrolled in the workspace');

  withOutput(machine.command('list'), 'table')
    .description('list enrolled computers')
    .action(async (options: OutputOptions) =>
      printList(await allPages(session.api.listMachines), options, MACHINE_COLUMNS),
    );

  withOutput(machine.command('revoke <machine>'), 'json')
    .description('take a computer out of the workspace, and cancel what it is running')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.revokeMachine({ machine_id: await machineId(api, ref) }), options);
    });
}
