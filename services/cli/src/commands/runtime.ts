import { allPages } from '@retinue/client';
import type { DailyUsage, DeletedRuntime, Model, Runtime } from '@retinue/contracts';
import { tokenCount } from '@retinue/contracts/budget-rules';
import type { Command } from 'commander';
import { wholeNumber } from '../input.js';
import { notice, printList, printOne, printRow, withOutput, type Columns, type OutputOptions } from '../output.js';
import { deletedRuntimeId, runtimeId } from '../references.js';
import type { Session } from '../session.js';
import { describeSharedRuntime } from '../sharing.js';
import { runtimeProfileCommands } from './runtime-profile.js';

const COLUMNS: Columns<Runtime> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name, custom_name }) => custom_name ?? name,
  TOOL: ({ provider }) => provider,
  VERSION: ({ metadata }) => metadata.version,
  STATUS: ({ status }) => status,
  VISIBILITY: ({ visibility, runtime_mode }) => (runtime_mode === 'cloud' ? 'cloud' : visibility),
  ISOLATION: ({ metadata }) => metadata.isolation,
  DAEMON: ({ daemon_version }) => daemon_version,
  GUARANTEES: ({ metadata }) => metadata.sandbox?.guarantees.join(',') || 'none',
};

const DELETED_COLUMNS: Columns<DeletedRuntime> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name, custom_name }) => custom_name ?? name,
  TOOL: ({ provider }) => provider,
  DELETED: ({ deleted_at }) => deleted_at,
};

const MODEL_COLUMNS: Columns<Model> = {
  ID: ({ id }) => id,
  LABEL: ({ label }) => label,
  'THINKING LEVELS': ({ thinking_levels }) => thinking_levels.join(', '),
  'SERVICE TIERS': ({ service_tiers }) => service_tiers.join(', '),
};

const USAGE_COLUMNS: Columns<DailyUsage> = {
  DATE: ({ date }) => date,
  MODEL: ({ model }) => model,
  INPUT: ({ input_tokens }) => input_tokens,
  OUTPUT: ({ output_tokens }) => output_tokens,
  'CACHE READ': ({ cache_read_tokens }) => cache_read_tokens,
  'CACHE WRITE': ({ cache_write_tokens }) => cache_write_tokens,
  TOKENS: tokenCount,
};

export function runtimeCommands(program: Command, session: Session): void {
  const runtime = program.command('runtime').description('the coding tools on your machines');
  const onRuntime = async (ref: string) => {
    const { api } = session;
    return { api, runtime_id: await runtimeId(api, ref) };
  };

  withOutput(runtime.command('list'), 'table')
    .description('list runtimes: each is one tool on one machine')
    .option('--deleted', 'list the deleted ones that you may restore')
    .action(async (options: OutputOptions & { deleted?: boolean }) => {
      if (options.deleted) return printList(await allPages(session.api.listDeletedRuntimes), options, DELETED_COLUMNS);
      const runtimes = await allPages(session.api.listRuntimes);
      printList(runtimes, options, COLUMNS);
      if (runtimes.length === 0)
        notice(
          'No runtime yet. Install a coding tool on a machine, and run "retinue daemon start" there. Any that you deleted are under --deleted.',
        );
      for (const { name, metadata } of runtimes) if (metadata.problem) notice(`${name}: ${metadata.problem}`);
    });

  for (const [name, visibility, description] of [
    ['share', 'public', 'let every member put agents on a runtime of yours'],
    ['unshare', 'private', "keep a runtime to yourself; other people's agents on it then wait"],
  ] as const) {
    withOutput(runtime.command(`${name} <runtime>`), 'json')
      .description(description)
      .action(async (ref: string, options: OutputOptions) => {
        const { api, runtime_id } = await onRuntime(ref);
        const repositories = visibility === 'public' ? (await api.listRepositories()).items : undefined;
        const changed = await api.setRuntimeVisibility({ runtime_id, visibility });
        printOne(changed, options);
        if (repositories)
          describeSharedRuntime(
            changed,
            repositories.map(({ url }) => url),
          );
      });
  }

  withOutput(runtime.command('rename <runtime> <name>'), 'table')
    .description('rename a runtime; "" goes back to its own name')
    .option('--machine', "rename all of that computer's runtimes")
    .action(async (ref: string, name: string, options: OutputOptions & { machine?: boolean }) => {
      const { api, runtime_id } = await onRuntime(ref);
      printRow(await api.renameRuntime({ runtime_id, name, machine: options.machine }), options, COLUMNS);
    });

  withOutput(runtime.command('delete <runtime>'), 'table')
    .description('delete a runtime; it stays away until "runtime restore" brings it back')
    .option('--cascade', 'even if agents use it: cancel their tasks, and leave them without a runtime')
    .action(async (ref: string, options: OutputOptions & { cascade?: boolean }) => {
      const { api, runtime_id } = await onRuntime(ref);
      printRow(await api.deleteRuntime({ runtime_id, cascade: options.cascade }), options, {
        ...COLUMNS,
        STATUS: () => 'deleted',
      });
    });

  withOutput(runtime.command('restore <runtime>'), 'table')
    .description(
      "bring back a deleted runtime, private and with no agents; it is online after its daemon's next heartbeat",
    )
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printRow(await api.restoreRuntime({ runtime_id: await deletedRuntimeId(api, ref) }), options, COLUMNS);
    });

  withOutput(runtime.command('models <runtime>'), 'table')
    .description('list the models that its tool offers')
    .option('--refresh', 'ask the tool again')
    .action(async (ref: string, options: OutputOptions & { refresh?: boolean }) => {
      const { api, runtime_id } = await onRuntime(ref);
      const { managed_by_runtime, models } = await api.listRuntimeModels({ runtime_id, refresh: options.refresh });
      printList(models, options, MODEL_COLUMNS);
      if (managed_by_runtime) notice("Managed by runtime: choose the model in the tool's own configuration.");
    });

  withOutput(runtime.command('skills <runtime>'), 'table')
    .description("list the machine's own skills for that tool")
    .action(async (ref: string, options: OutputOptions) => {
      const { api, runtime_id } = await onRuntime(ref);
      printList((await api.listRuntimeSkills({ runtime_id })).items, options, {
        NAME: ({ name }) => name,
        DESCRIPTION: ({ description }) => description,
      });
    });

  const overDays = (name: string): Command =>
    withOutput(runtime.command(`${name} <runtime>`), 'table').option(
      '--days <days>',
      '90 by default, and at most 365',
      wholeNumber,
    );

  overDays('usage')
    .description('tokens used, by day and model')
    .action(async (ref: string, options: OutputOptions & { days?: number }) => {
      const { api, runtime_id } = await onRuntime(ref);
      printList((await api.getRuntimeUsage({ runtime_id, days: options.days })).items, options, USAGE_COLUMNS);
    });

  overDays('activity')
    .description('tasks picked up, by hour of the day')
    .action(async (ref: string, options: OutputOptions & { days?: number }) => {
      const { api, runtime_id } = await onRuntime(ref);
      printList((await api.getRuntimeActivity({ runtime_id, days: options.days })).items, options, {
        'HOUR (UTC)': ({ hour }) => hour,
        TASKS: ({ count }) => count,
      });
    });

  runtimeProfileCommands(runtime, session);
}
