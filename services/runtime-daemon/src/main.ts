import { privateDirectory, Profile } from '@retinue/home';
import { createLogger, readSettings, runProgram, serveProbes, shutdownSignal } from '@retinue/observability';
import { Daemon } from './daemon.js';
import { Machine } from './machine/machine.js';
import { DaemonSettings } from './settings.js';

await runProgram(async () => {
  const settings = readSettings(DaemonSettings, process.env);
  if (process.argv.includes('--check-settings')) return;
  const profile = new Profile();
  privateDirectory(profile.path('daemon'));
  if (process.argv.includes('--check'))
    return console.log(JSON.stringify((await Machine.open(settings, profile)).check()));

  const enrolment = profile.enrolment();
  if (!enrolment) throw new Error('This machine is not enrolled. Start the daemon with "retinue daemon start".');
  const stopped = shutdownSignal();
  const log = createLogger(settings.log_level).child({ service: 'runtime-daemon' });

  let daemon: Daemon | undefined;
  const probes = await serveProbes(settings, {
    waitingFor: () => daemon?.waitingFor() ?? ['start-up'],
    status: () => daemon?.status() ?? null,
  });
  if (!profile.daemonProcess.claim(process.pid, probes.port))
    throw new Error('A daemon is already running for this profile.');

  daemon = await Daemon.start({ settings, profile, enrolment, log, machine: await Machine.open(settings, profile) });
  log.info({ probe_port: probes.port, machine_id: enrolment.machine_id }, 'ready');
  const refusal = await Promise.race([stopped, daemon.refused]);
  await daemon.stop();
  if (refusal) throw new Error(refusal);
  log.info('stopped');
});
