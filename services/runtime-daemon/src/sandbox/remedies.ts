import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { findProgram } from '@retinue/system-packages';

/** Ubuntu sets this from 24.04 on. */
const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

const WAY_OUT = 'Or, to let tools reach all that the daemon can, start it with --isolation none.';

/** AppArmor knows a program by its path, so the profile names the copy that is in use, which may be an unpacked one. */
function appArmorCommands(bwrap: string): string {
  const file = '/etc/apparmor.d/retinue-bwrap';
  const profile = `abi <abi/4.0>, profile retinue-bwrap "${bwrap}" flags=(unconfined) { userns, }`;
  return `echo '${profile}' | sudo tee ${file} && sudo apparmor_parser -r ${file}`;
}

/** Says that tools cannot be isolated, and how to mend that on this machine. */
export function remedyFor(failure: string, appArmorSwitch = APPARMOR_SWITCH): string {
  const bwrap = findProgram('bwrap');
  const isRefused = bwrap && existsSync(appArmorSwitch) && readFileSync(appArmorSwitch, 'utf8').trim() === '1';
  const remedy = isRefused
    ? `AppArmor refuses bubblewrap a user namespace. Allow it with: ${appArmorCommands(realpathSync(bwrap.path))} `
    : 'On Linux, install bubblewrap, iproute2 and util-linux, and allow user namespaces. ';
  return `Tools cannot be isolated here (${failure}). ${remedy}${WAY_OUT}`;
}
