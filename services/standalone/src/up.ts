import { dirname } from 'node:path';
import { createClient, hasCode, nodeTransport } from '@retinue/client';
import { DEFAULT_PORT, signInLink } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import {
  privateDirectory,
  programPath,
  readJsonFile,
  writeJsonFile,
  type Profile,
  type Standalone,
} from '@retinue/home';
import { KEY_NAMES, LocalServers } from '@retinue/local-servers';
import {
  createLogger,
  ProcessSettings,
  readSettings,
  rotateInPlace,
  serveProbes,
  shutdownSignal,
  startTracing,
  stopTracing,
  type Environment,
} from '@retinue/observability';
import { spaceOutCollections, type RunningService } from '@retinue/service';
import { execa } from 'execa';
import { freePort } from '@retinue/processes/free-port';
import which from 'which';
import { gateway } from '../../gateway/src/service.js';
import { newSignInCode, upProcess, upStatePath, type UpState } from './admin.js';
import { ALL_SERVICES } from './services.generated.js';

const say = (line: string): void => console.log(line);

const DATA_SETTINGS = ['RETINUE_DATABASE_URL', 'RETINUE_NATS_URL', 'RETINUE_SECRET_KEYS', 'RETINUE_SECRET_KEYS_FILE'];

type CleanUp = () => Promise<unknown>;

/** `up` signs the profile in, which must not cost it a sign-in to some other server. */
function assertProfileIsFree(profile: Profile): void {
  const { token, server_url } = profile.config();
  if (!token || server_url === readJsonFile<UpState>(upStatePath(profile))?.server_url) return;
  throw new Error(
    `This profile is signed in to ${server_url}. Run the local system under another: retinue --profile local up`,
  );
}

/** Files that were copied from under a running Postgres are no database. */
function assertNoLiveCopy(profile: Profile): void {
  const original = upProcess(profile).original();
  if (!original?.isRunning) return;
  throw new Error(
    `This was copied from ${dirname(original.path)} while that Retinue was running. To copy a running one, use "retinue admin backup" there and "retinue admin restore" here.`,
  );
}

/** What the operator gave through the environment is not written to disk, apart from what reaches NATS and names the keys' file. */
const savedForAdmin = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).filter(
      ([name]) => !process.env[name] || /^RETINUE_(NATS_URL|NATS_CREDENTIALS|SECRET_KEYS_FILE)$/.test(name),
    ),
  );

/** A free port is picked before the services start, since links to the API have to name it. */
async function choosePorts(port = process.env.RETINUE_PORT || String(DEFAULT_PORT)): Promise<Environment> {
  return port === '0' ? { RETINUE_PORT: String(await freePort()), RETINUE_GRPC_PORT: '0' } : { RETINUE_PORT: port };
}

async function startServices(env: Environment, profile: Profile, cleanUps: CleanUp[]) {
  const settings = readSettings(ProcessSettings, env);
  const log = createLogger(settings, profile.path('server', 'retinue.log'));
  await startTracing('retinue', log);
  cleanUps.push(stopTracing);
  const periodic = new PeriodicWork((err) => log.warn({ err }, 'a log was not rotated'));
  for (const server of ['postgres', 'redis', 'nats'])
    periodic.every(5_000, server, () =>
      rotateInPlace(profile.path('server', `${server}.log`), settings.log_max_mb * 2 ** 20),
    );
  cleanUps.push(() => periodic.stop());
  const running: RunningService[] = [];
  cleanUps.push(() => Promise.all(running.map((service) => service.stop())));
  // The first failure ends the start, since another service may be waiting for a table from the one that failed.
  await Promise.all(
    ALL_SERVICES.map(async (service) => running.push(await service.start(env, log.child({ service: service.name })))),
  );

  // Alone, it has no balancer to wait for.
  const api = await gateway
    .start({ RETINUE_SHUTDOWN_DELAY: '0', ...env }, log.child({ service: gateway.name }))
    .catch((error: NodeJS.ErrnoException) => {
      const isTaken = error.code === 'EADDRINUSE' || error.message.includes('EADDRINUSE');
      throw isTaken
        ? new Error("The API's port, or the next one for gRPC, is in use. Choose another with --port.")
        : error;
    });
  cleanUps.push(() => api.stop());
  const waitingFor = async () => [
    ...new Set((await Promise.all([...running, api].map((service) => service.waitingFor()))).flat()),
  ];
  const probes = await serveProbes(settings, { waitingFor });
  log.info({ probe_port: probes.port }, 'ready');
  return api;
}

/** Keeps a sign-in that still works, and otherwise signs in as the first owner. */
async function signIn(profile: Profile, serverUrl: string, env: Environment, email?: string): Promise<void> {
  const { token } = profile.config();
  const client = createClient({ serverUrl, token, transport: nodeTransport });
  try {
    await client.getMe();
    profile.update({ server_url: serverUrl });
  } catch (error) {
    if (!hasCode(error, 'unauthenticated')) throw error;
    const session = await client.redeemSignInLink({ code: await newSignInCode(env, email) });
    profile.update({ server_url: serverUrl, token: session.token, workspace_id: session.workspace_id ?? undefined });
  }
}

async function startDaemon(profile: Profile, cleanUps: CleanUp[]): Promise<void> {
  // The daemon needs none of the servers' secrets, and this profile's sign-in rather than the shell's.
  const serversOnly =
    /^RETINUE_(NATS_|DATABASE_|REDIS_|SECRET_|AUDIT_|OIDC_|PROBE_|SERVER_URL|TOKEN|JOIN_TOKEN|WORKSPACE_ID)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !serversOnly.test(name)));
  cleanUps.push(() => profile.daemonProcess.stop());
  const { failed } = await execa(process.execPath, [programPath('cli'), 'daemon', 'restart', '--now'], {
    env: { ...env, RETINUE_PROFILE: profile.name ?? '' },
    extendEnv: false,
    stdio: ['ignore', 'inherit', 'inherit'],
    // Out of Ctrl-C's reach: cut short, it could leave a daemon that has yet to write its pid file.
    detached: true,
    reject: false,
  });
  if (failed) throw new Error('The daemon did not start. To run without one, add --no-daemon.');
}

/** The whole system on this machine, until a signal stops it. The services share a process and still talk over NATS. */
export const up: Standalone['up'] = async ({ profile, port, email, daemon }) => {
  spaceOutCollections();
  const directory = privateDirectory(profile.path('server'));
  assertProfileIsFree(profile);
  assertNoLiveCopy(profile);
  if (!upProcess(profile).claim()) throw new Error('Retinue is already running for this profile.');
  let isStopping = false;
  const stopped = shutdownSignal().then(() => void (isStopping = true));
  const cleanUps: CleanUp[] = [];
  try {
    const servers = await LocalServers.start(directory, process.env, say);
    cleanUps.push(() => servers.stop());
    servers.restartWhenTheyDie(console.error);
    if (isStopping) return;
    const ports = await choosePorts(port);
    const serverUrl = `http://127.0.0.1:${ports.RETINUE_PORT}`;
    const env: Environment = { RETINUE_PUBLIC_URL: serverUrl, ...process.env, ...servers.env, ...ports };
    const api = await startServices(env, profile, cleanUps);

    await signIn(profile, serverUrl, env, email);
    writeJsonFile(upStatePath(profile), {
      server_url: serverUrl,
      env: savedForAdmin(servers.env),
      given: [...KEY_NAMES, ...DATA_SETTINGS].filter((name) => process.env[name]),
    } satisfies UpState);
    if (daemon && !isStopping) await startDaemon(profile, cleanUps);
    if (isStopping) return;

    if (!which.sync('retinue', { nothrow: true }))
      say(`To use the CLI in another terminal: alias retinue="'${programPath('cli')}'"`);
    say(
      `REST is at ${serverUrl}/api/v1, and gRPC at 127.0.0.1:${api.grpcPort}. State and logs are in ${profile.directory}.`,
    );
    say(
      `Retinue is ready, and the CLI is signed in. One-time sign-in link: ${signInLink(serverUrl, await newSignInCode(env))}`,
    );
    await stopped;
  } finally {
    for (const cleanUp of cleanUps.toReversed())
      await cleanUp().catch((error: Error) => console.error(`While stopping: ${error.message}`));
  }
};
