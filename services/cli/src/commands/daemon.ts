import { createReadStream, existsSync, statSync, watch } from 'node:fs';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { Coalescer } from '@retinue/flow';
import { programPath } from '@retinue/home';
import type { Command } from 'commander';
import {
  askDaemonProgram,
  DAEMON_SETTINGS,
  daemonEnvironment,
  daemonStatus,
  describeTools,
  ensureEnrolled,
  obtainIsolation,
  PRIVATE_VARIABLES,
  startInBackground,
} from '../daemon-control.js';
import { wholeNumber, type Options } from '../input.js';
import { notice, printOne, withOutput, type OutputOptions } from '../output.js';
import { normaliseUrl, type Session } from '../session.js';
import { signIn, withCredentials, type Credentials } from '../sign-in.js';

/** More than any line of the log needs. */
const BYTES_PER_LOG_LINE = 4_096;

function withDaemonFlags(command: Command): Command {
  command.option('--foreground', 'stay attached, and log to standard output');
  for (const [flag, variable, description] of DAEMON_SETTINGS)
    command.option(flag, `${description} (RETINUE_${variable})`);
  return command;
}

async function start(session: Session, flags: Options): Promise<void> {
  const { profile } = session;
  const running = profile.daemonProcess.running();
  if (running) throw new Error(`The daemon is already running (pid ${running.pid}). Use "retinue daemon restart".`);
  const env = daemonEnvironment(session, flags);
  await ensureEnrolled(session, env);
  await obtainIsolation(env);
  if (!flags.foreground) return startInBackground(profile, env);
  for (const name of PRIVATE_VARIABLES) delete process.env[name];
  Object.assign(process.env, env);
  await import(pathToFileURL(programPath('runtime-daemon')).href);
}

/** A daemon that works is not stopped for one that could not start. */
async function restart(session: Session, flags: Options): Promise<void> {
  const { daemonProcess } = session.profile;
  if (daemonProcess.running()) await askDaemonProgram('--check', daemonEnvironment(session, flags));
  await daemonProcess.stop();
  await start(session, flags);
}

async function printLog(path: string, lines: number, follow: boolean): Promise<void> {
  if (!existsSync(path)) throw new Error('The daemon has no log yet.');
  let position = statSync(path).size;
  const tail = await text(
    createReadStream(path, {
      start: Math.max(0, position - (lines + 1) * BYTES_PER_LOG_LINE),
      end: Math.max(0, position - 1),
    }),
  );
  process.stdout.write(
    tail
      .split('\n')
      .slice(-lines - 1)
      .join('\n'),
  );
  if (!follow) return;
  const reader = new Coalescer<void>(
    async () => {
      for await (const chunk of createReadStream(path, { start: position }) as AsyncIterable<Buffer>) {
        position += chunk.length;
        process.stdout.write(chunk);
      }
    },
    (error) => notice(String(error)),
  );
  watch(path, () => reader.poke());
}

export function daemonCommands(program: Command, session: Session): void {
  withCredentials(program.command('setup').description('connect this machine to a server').command('self-host'))
    .description('sign in to the server that --server-url names, and start the daemon')
    .option('--app-url <url>', "the web console's address, if it differs")
    .action(async (options: Credentials & { appUrl?: string }) => {
      await signIn(session, options);
      if (options.appUrl) session.profile.update({ app_url: normaliseUrl(options.appUrl) });
      await restart(session, {});
    });

  const daemon = program.command('daemon').description('the process that runs agents on this machine');

  withDaemonFlags(daemon.command('start'))
    .description('enrol this machine if needed, and start its daemon')
    .action((flags: Options) => start(session, flags));

  withDaemonFlags(daemon.command('restart'))
    .description('stop the daemon if it is running, and start it')
    .action((flags: Options) => restart(session, flags));

  daemon
    .command('stop')
    .description('stop the daemon; its runs are stopped, and get one more attempt when it is back')
    .action(async () =>
      notice((await session.profile.daemonProcess.stop()) ? 'The daemon has stopped.' : 'The daemon is not running.'),
    );

  withOutput(daemon.command('status'), 'table')
    .description('show whether the daemon is running, and what it has found')
    .action(async (options: OutputOptions) => {
      const status = await daemonStatus(session.profile);
      if (!status) return printOne({ status: status === null ? 'starting' : 'stopped' }, options);
      if (options.output === 'json') return printOne({ status: 'running', ...status }, options);
      printOne(
        {
          status: 'running',
          ...status,
          tools: status.tools.map(({ provider }) => provider).join(', '),
          advice: undefined,
        },
        options,
      );
      if (status.advice || status.tools.some(({ problem }) => problem)) describeTools(status);
    });

  daemon
    .command('logs')
    .description("print the end of the daemon's log")
    .option('-n, --lines <count>', 'how many lines', wholeNumber, 50)
    .option('-f, --follow', 'keep printing what is added')
    .action(({ lines, follow = false }: { lines: number; follow?: boolean }) =>
      printLog(session.profile.daemonLog, Math.max(0, lines), follow),
    );
}
