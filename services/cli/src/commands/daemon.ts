import { pathToFileURL } from 'node:url';
import { programPath, type DaemonStatus } from '@retinue/home';
import { isRoot } from '@retinue/processes';
import { InvalidArgumentError, Option, type Command } from 'commander';
import ms from 'ms';
import {
  announceStart,
  askDaemonProgram,
  DAEMON_SETTINGS,
  daemonEnvironment,
  daemonStatus,
  describeTools,
  ensureEnrolled,
  obtainIsolation,
  PRIVATE_VARIABLES,
  startInBackground,
  stopDaemon,
  withSettings,
} from '../daemon-control.js';
import { printLog } from '../daemon-log.js';
import { DaemonService } from '../daemon-service.js';
import { wholeNumber, type Options } from '../input.js';
import { notice, printable, printOne, withOutput, type OutputOptions } from '../output.js';
import { normaliseUrl, type Session } from '../session.js';
import { signIn, withCredentials, type Credentials } from '../sign-in.js';

type StopFlags = Options & { now?: boolean; timeout?: number };

function duration(text: string): number {
  const value = /^0$|^\d.{0,20}[a-z]$/i.test(text) ? ms(text as ms.StringValue) : Number.NaN;
  if (!(value <= ms('24d'))) throw new InvalidArgumentError('It must be a duration of at most 24d, such as 30s or 2h.');
  return value;
}

const withStartFlags = (command: Command): Command =>
  withSettings(command.option('--foreground', 'stay attached, and log to standard output'));

const withStopFlags = (command: Command): Command =>
  command
    .option(
      '--timeout <duration>',
      "how long runs may take to finish; the daemon's --drain-timeout by default",
      duration,
    )
    .addOption(new Option('--now', 'stop its runs; they get one more attempt when it is back').conflicts('timeout'));

const stop = (session: Session, { now, timeout }: StopFlags): Promise<boolean> =>
  stopDaemon(session.profile, now ? 0 : timeout);

/** The service that is to run the daemon, if one is installed. It has the settings that it was installed with. */
function serviceFor(session: Session, flags: Options): DaemonService | undefined {
  const service = flags.foreground ? undefined : DaemonService.installed(session.profile);
  if (service && DAEMON_SETTINGS.some(([flag]) => new Option(flag).attributeName() in flags))
    throw new Error(
      'This daemon is installed as a service. To change its settings, give them to "retinue daemon install".',
    );
  return service;
}

async function start(session: Session, flags: Options): Promise<void> {
  const { profile } = session;
  const running = profile.daemonProcess.running();
  if (running) throw new Error(`The daemon is already running (pid ${running.pid}). Use "retinue daemon restart".`);
  const service = serviceFor(session, flags);
  const env = daemonEnvironment(session, flags);
  await ensureEnrolled(session, env);
  await obtainIsolation(env);
  if (service) return service.start().then(() => announceStart(profile));
  if (!flags.foreground) return startInBackground(profile, env);
  for (const name of PRIVATE_VARIABLES) delete process.env[name];
  Object.assign(process.env, env);
  await import(pathToFileURL(programPath('runtime-daemon')).href);
}

/** A daemon that works is not stopped for one that could not start. */
async function restart(session: Session, given: StopFlags): Promise<void> {
  const isOwnProcess = !serviceFor(session, given) && session.profile.daemonProcess.running();
  const flags = isOwnProcess ? { ...(await restrictionToKeep(session)), ...given } : given;
  if (isOwnProcess) await askDaemonProgram('--check', daemonEnvironment(session, flags));
  await stop(session, flags);
  await start(session, flags);
}

/** Forgetting a flag that allows something is safe, and forgetting this one would open the network. */
async function restrictionToKeep({ profile }: Session): Promise<Options> {
  const isRestricted = (await daemonStatus(profile))?.tools.some(({ sandbox }) => sandbox?.network === 'restricted');
  return isRestricted && !process.env.RETINUE_DAEMON_NETWORK ? { network: 'restricted' } : {};
}

async function install(session: Session, flags: StopFlags & { print?: boolean; system?: boolean; user?: boolean }) {
  const { profile } = session;
  const env = daemonEnvironment(session, flags);
  const [installed, isSystemWide] = [DaemonService.installed(profile), flags.user ? false : flags.system];
  const service = new DaemonService(profile, isSystemWide ?? installed?.isSystemWide);
  await askDaemonProgram('--check-settings', env);
  if (flags.print) return void process.stdout.write(service.text(env));
  if (service.isSystemWide && !isRoot())
    throw new Error(
      `Only root can install a system unit. Have root save what --system --print shows as ${service.path}.`,
    );
  if (installed && installed.path !== service.path)
    throw new Error(`The daemon is installed as ${installed.path}. Run "retinue daemon uninstall" first.`);

  await service.assertManager();
  await ensureEnrolled(session, env);
  await obtainIsolation(env);
  await askDaemonProgram('--save-environment', env);
  await service.install(env);
  notice(`Installed ${service.path}.`);
  await stop(session, flags);
  await service.start();
  await announceStart(profile);
  if (process.platform === 'linux' && !service.isSystemWide)
    notice('To keep it running while you are logged out: loginctl enable-linger');
}

async function uninstall(session: Session, flags: StopFlags): Promise<void> {
  const service = DaemonService.installed(session.profile);
  if (!service) return notice('The daemon is not installed as a service.');
  await stop(session, flags);
  await service.uninstall();
  notice(`Removed ${service.path}.`);
}

function printStatus(status: DaemonStatus, options: OutputOptions): void {
  const state = status.stopping_by ? 'draining' : status.paused ? 'paused' : 'running';
  if (options.output === 'json') return printOne({ status: state, ...status }, options);
  const { tools, advice, disk, kept_directories = [], runs: _runs, ...plain } = status;
  const inUse =
    disk &&
    `${disk.directories_mb} MiB in ${disk.directories} directories, ${disk.repository_cache_mb} MiB of cached repositories, and ${disk.package_caches_mb} MiB of cached packages`;
  printOne(
    {
      status: state,
      ...plain,
      disk: inUse ?? 'still being measured; ask again',
      tools: tools.map(({ provider }) => provider).join(', '),
    },
    options,
  );
  if (kept_directories.length > 0) console.log('\nKept until their work is pushed or they are deleted:');
  for (const { path, reason } of kept_directories) console.log(printable(`  ${path}: ${reason}`));
  if (advice || tools.some(({ problem }) => problem)) describeTools(status);
}

export function daemonCommands(program: Command, session: Session): void {
  withCredentials(program.command('setup').description('connect this machine to a server').command('self-host'))
    .description('sign in to the server that --server-url names, and start the daemon')
    .option('--app-url <url>', "the web console's address, if it differs")
    .action(async (options: Credentials & { appUrl?: string }) => {
      const appUrl = options.appUrl && normaliseUrl(options.appUrl);
      await signIn(session, options, appUrl);
      if (appUrl) session.profile.update({ app_url: appUrl });
      await restart(session, {});
    });

  const daemon = program.command('daemon').description('the process that runs agents on this machine');

  withStartFlags(daemon.command('start'))
    .description('enrol this machine if needed, and start its daemon')
    .action((flags: Options) => start(session, flags));

  daemon
    .command('enrol')
    .description('only enrol this machine, so that its daemon can start later with no token')
    .action(async () => {
      await ensureEnrolled(session, daemonEnvironment(session));
      notice(`This machine is enrolled as ${session.profile.enrolment()!.machine_id}.`);
    });

  withStartFlags(withStopFlags(daemon.command('restart')))
    .description('stop the daemon if it is running, as "stop" does, and start it')
    .action((flags: Options) => restart(session, flags));

  withStopFlags(daemon.command('stop'))
    .description('take no new work, let the runs in progress finish, and stop the daemon')
    .action(async (flags: Options) =>
      notice((await stop(session, flags)) ? 'The daemon has stopped.' : 'The daemon is not running.'),
    );

  withOutput(daemon.command('status'), 'table')
    .description('show whether the daemon is running, what it has found, and the disk that it uses')
    .action(async (options: OutputOptions) => {
      const status = await daemonStatus(session.profile, { withDisk: true });
      if (status) printStatus(status, options);
      else printOne({ status: status === null ? 'starting' : 'stopped' }, options);
    });

  daemon
    .command('logs')
    .description("print the end of the daemon's log")
    .option('-n, --lines <count>', 'how many lines', wholeNumber, 50)
    .option('-f, --follow', 'keep printing what is added')
    .action(({ lines, follow = false }: { lines: number; follow?: boolean }) =>
      printLog(session.profile.daemonLog, lines, follow),
    );

  withSettings(withStopFlags(daemon.command('install')))
    .description('have systemd or launchd keep the daemon running, with these settings')
    .option('--print', 'only print the unit')
    .option('--system', 'a unit of the system, which starts at boot; the default for root')
    .addOption(new Option('--user', 'a unit of your own; the default for others').conflicts('system'))
    .action((flags: Options) => install(session, flags));

  withStopFlags(daemon.command('uninstall'))
    .description('stop the daemon, and remove its unit')
    .action((flags: Options) => uninstall(session, flags));
}
