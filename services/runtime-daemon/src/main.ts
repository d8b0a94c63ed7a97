import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { privateDirectory, Profile, writePrivateFile, type ShellOrder } from '@retinue/home';
import {
  createLogger,
  limitShutdown,
  readSettings,
  runProgram,
  serveProbes,
  startTracing,
  type Logger,
} from '@retinue/observability';
import { Daemon } from './daemon.js';
import { adoptRunningSettings, leaveSettings } from './inspection/running-settings.js';
import { Machine } from './machine/machine.js';
import { readAllowances } from './sandbox/policy.js';
import { Sandbox } from './sandbox/sandbox.js';
import { DaemonSettings } from './settings.js';
import { loadEnvironment, saveEnvironment } from './upkeep/service-environment.js';
import { StopSignals } from './upkeep/stop-signals.js';

const hasFlag = (flag: string): boolean => process.argv.includes(flag);

/** A copied home has notes of the original's processes, which this daemon would take for its own leftovers and kill. */
function forgetCopiedProcesses(profile: Profile): void {
  if (!profile.daemonProcess.original()) return;
  for (const notes of ['processes', 'sign-ins'])
    rmSync(profile.path('daemon', notes), { recursive: true, force: true });
}

async function serve(settings: DaemonSettings, profile: Profile, log: Logger): Promise<void> {
  const enrolment = profile.enrolment();
  if (!enrolment) throw new Error('This machine is not enrolled. Start the daemon with "retinue daemon start".');
  const signals = new StopSignals(settings, profile);

  let daemon: Daemon | undefined;
  // Runs can reach this port, and must not learn of each other there.
  const key = randomUUID();
  const probes = await serveProbes(settings, {
    waitingFor: () => daemon?.waitingFor() ?? ['start-up'],
    status: async (query) =>
      daemon
        ? { ...daemon.status(), ...(query.get('key') === key && (await daemon.details(query.has('disk')))) }
        : null,
  });
  forgetCopiedProcesses(profile);
  if (!profile.daemonProcess.claim(process.pid, probes.port))
    throw new Error('A daemon is already running for this profile.');
  writePrivateFile(profile.statusKey, key);
  leaveSettings(profile);

  await startTracing('retinue-daemon', log);
  const machine = await Machine.open(settings, profile);
  daemon = await Daemon.start({ settings, profile, enrolment, log, machine, signals });
  log.info({ probe_port: probes.port, machine_id: enrolment.machine_id }, 'ready');
  const refusal = await Promise.race([signals.asked.then(() => daemon.drain()), daemon.refused]);
  limitShutdown();
  await daemon.stop();
  if (refusal) throw new Error(refusal);
  log.info('stopped');
}

await runProgram(async () => {
  const profile = new Profile();
  if (hasFlag('--service')) loadEnvironment(profile);
  if (hasFlag('--shell') || hasFlag('--test-sandbox')) adoptRunningSettings(profile);
  const settings = readSettings(DaemonSettings, process.env);
  if (hasFlag('--check-settings')) return void readAllowances(settings, [profile.home]);
  privateDirectory(profile.path('daemon'));
  if (hasFlag('--check')) return console.log(JSON.stringify((await Machine.open(settings, profile)).check()));
  if (hasFlag('--test-sandbox')) {
    const { testGuarantees } = await import('./inspection/self-test.js');
    return console.log(JSON.stringify(await testGuarantees(settings, profile)));
  }
  if (hasFlag('--shell')) {
    const { agentShell } = await import('./inspection/agent-shell.js');
    const order = JSON.parse(process.argv.at(-1)!) as ShellOrder;
    const code = await agentShell(await Machine.withoutTools(settings, profile), order);
    await new Promise((resolve) => process.stdout.write('', resolve));
    process.exit(code);
  }
  if (hasFlag('--save-environment')) return saveEnvironment(profile, new Sandbox(settings, profile));

  const file = hasFlag('--background') || hasFlag('--service') ? profile.daemonLog : undefined;
  const log = createLogger(settings, file).child({ service: 'runtime-daemon' });
  const logFailure = (err: unknown): void => {
    if (file) log.error({ err }, 'the daemon failed');
  };
  process.on('uncaughtExceptionMonitor', logFailure);
  await serve(settings, profile, log).catch((error: unknown) => {
    logFailure(error);
    throw error;
  });
});
