/** A daemon's settings come from its flags, so it leaves them where `doctor` and `agent shell` can build the same sandbox. */
import { fieldsOf } from '@retinue/contracts';
import { readJsonFile, writeJsonFile, type Profile } from '@retinue/home';
import { DaemonSettings } from '../settings.js';

const NAMES = ['PATH', ...[...fieldsOf(DaemonSettings).keys()].map((field) => `RETINUE_${field.toUpperCase()}`)];

const fileOf = (profile: Profile): string => profile.path('daemon', 'running-settings.json');

export const leaveSettings = (profile: Profile): void =>
  writeJsonFile(fileOf(profile), Object.fromEntries(NAMES.map((name) => [name, process.env[name]])));

/** With no daemon running, this process's own settings stay. */
export function adoptRunningSettings(profile: Profile): void {
  const left = profile.daemonProcess.running() && readJsonFile<Record<string, string>>(fileOf(profile));
  for (const name of left ? NAMES : []) {
    if (left![name] === undefined) delete process.env[name];
    else process.env[name] = left![name];
  }
}
