import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Dispatch, RunSetup } from '@retinue/contracts';
import type { Files, Provision } from '../provisions/provision.js';
import { placeholderPlaces, redirections, type Carried } from '../repositories/carried.js';
import { Carrier } from '../repositories/carrier.js';
import { settingsText, writeSettings, type Setting } from '../repositories/config-file.js';
import { Git } from '../repositories/git.js';
import { CREDENTIAL_VARIABLES, ownerSettings } from '../repositories/owner-settings.js';
import { withPlainAddresses } from '../repositories/plain-addresses.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import type { Occupant } from './provisions.js';

const isDispatch = (setup?: RunSetup): setup is Dispatch => setup !== undefined && 'branch' in setup;

/** The least that git takes for a repository. */
function makePlaceholder(path: string): string {
  for (const directory of [path, join(path, 'objects'), join(path, 'refs')]) {
    mkdirSync(directory);
    chmodSync(directory, 0o755);
  }
  writeFileSync(join(path, 'HEAD'), 'ref: refs/heads/none\n');
  chmodSync(join(path, 'HEAD'), 0o644);
  return path;
}

/**
 * A sandbox's git settings, and for a run the carrier that they lead to. Git is pointed at the file twice, as the
 * system's settings and from the home, because an agent's variables or a tool's filter can undo either way alone.
 */
export async function gitProvision(sandbox: RunSandbox, { scratch, repositories }: Occupant): Promise<Provision> {
  const { machine, home, serving } = sandbox;
  const owner = await ownerSettings(new Git(machine, new AbortController().signal));
  const file = join(scratch, 'gitconfig');
  const inherited = home
    ? owner.harmless
    : owner.systemFiles.slice(0, 1).map((path): Setting => ['include.path', path]);
  const credentials = Object.keys(sandbox.env).filter((name) => home && CREDENTIAL_VARIABLES.test(name));
  const settings: Provision = {
    ...(home && owner.files),
    env: { ...Object.fromEntries(credentials.map((name) => [name, undefined])), GIT_CONFIG_SYSTEM: file },
    homeFiles: { '.gitconfig': settingsText([['include.path', file]]) },
  };
  writeSettings(file, inherited);
  const dispatch = serving?.setup;
  if (!repositories || !isDispatch(dispatch)) return settings;

  let written = '';
  // One that is taken off the workspace still leads to the daemon, which says why it is refused.
  const led = new Map<string, Carried>();
  const carrier: Carrier = new Carrier(sandbox, repositories, dispatch, () => {
    for (const [key, repository] of carrier.carried) led.set(key, repository);
    const rules = led.size > 0 ? redirections(carrier.route, led, machine.workRoot) : [];
    // A trusted run has the machine's own proxy, which could not reach the door.
    if (!home) rules.push([`http.${carrier.route}/.proxy`, '']);
    // The file goes with the sandbox.
    if (!sandbox.serving || written === rules.join()) return;
    writeSettings(file, [...inherited, ...rules]);
    written = rules.join();
  });
  repositories.carriers.set(dispatch.conversation_id, carrier);
  const pending = carrier.review().then((): Files => {
    const places = home && machine.isolation === 'bubblewrap' ? placeholderPlaces(machine, carrier.carried) : [];
    const source = places.length > 0 && sandbox.serving && makePlaceholder(join(scratch, 'placeholder.git'));
    return { views: source ? places.map((place) => ({ source, place, isWritable: false })) : [] };
  });
  // A sandbox that fails before its command starts never waits for this.
  pending.catch(() => undefined);
  return {
    ...settings,
    env: { ...settings.env, PATH: withPlainAddresses(sandbox.env.PATH!, scratch) },
    pending,
    routes: { git: (request, response, path) => carrier.serve(request, response, path) },
    beforeTurn: () => void carrier.review().catch(({ message }: Error) => sandbox.notice(message)),
    afterTurn: () => carrier.stop(),
    close() {
      if (repositories.carriers.get(dispatch.conversation_id) === carrier)
        repositories.carriers.delete(dispatch.conversation_id);
      return carrier.stop();
    },
  };
}
