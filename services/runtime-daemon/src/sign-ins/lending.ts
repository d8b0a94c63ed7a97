import type { Provision } from '../provisions/provision.js';
import type { PlacedFiles } from '../sandbox/placed-files.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import type { ToolSettings } from '../tool-settings/tool-settings.js';
import { LentSignIn } from './lent-sign-in.js';
import { awaitRefreshTurn, endRefreshTurn } from './refresh-turns.js';
import { SignInStore } from './store.js';

/**
 * Gives a run its own copy of each sign-in file.
 * @param placeFor Makes room for a file's copy and returns its path, or nothing if the run uses the machine's file.
 */
export function lendSignIns(
  sandbox: RunSandbox,
  settings: ToolSettings,
  placed: PlacedFiles,
  placeFor: (path: string) => string | undefined,
): void {
  for (const [path, kinds] of settings.signIns) {
    const text = settings.lenient.text(path);
    const copy = text && !settings.problems.has(path) && placeFor(path);
    if (!copy) continue;
    placed.write(copy, text);
    const store = SignInStore.of(path, kinds, settings.tool, sandbox.machine);
    sandbox.provide(provisionOf(LentSignIn.lend(sandbox.machine, store, kinds, copy, text), path, sandbox));
  }
}

function provisionOf(signIn: LentSignIn, path: string, sandbox: RunSandbox): Provision {
  return {
    get secrets() {
      const { secrets } = signIn;
      const failure = signIn.takeFailure();
      if (failure) sandbox.notice(`The sign-in in ${path} could not be kept up to date: ${failure.message}`);
      return secrets;
    },
    admitTurn: () => awaitRefreshTurn(signIn),
    afterTurn() {
      signIn.sync();
      endRefreshTurn(signIn);
    },
    close() {
      signIn.close();
      endRefreshTurn(signIn);
    },
  };
}
