/** A unit file is readable by all and by runs, so the keys that a service needs from its installer's shell are kept apart. */
import { fieldsOf } from '@retinue/contracts';
import { TOOLS } from '@retinue/harnesses';
import { readJsonFile, writeJsonFile, type Profile } from '@retinue/home';
import { mirrorVariables } from '../packages/mirrors/mirrors.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { DaemonSettings } from '../settings.js';
import { baseEnvironment } from '../system/environment.js';

/** Keeps only what the daemon reads itself, or would pass to some tool. */
export function saveEnvironment(profile: Profile, { user, passedEnv }: Sandbox): void {
  const inheritance = { from: process.env, user, extra: passedEnv, binDirectory: '' };
  const names = [
    ...[...fieldsOf(DaemonSettings).keys(), 'cache'].map((field) => `RETINUE_${field.toUpperCase()}`),
    ...Object.keys(process.env).filter((name) => name.startsWith('OTEL_')),
    ...mirrorVariables(),
    ...TOOLS.flatMap((tool) => [
      ...['PATH', 'MODEL'].map((setting) => `RETINUE_${tool.id.toUpperCase()}_${setting}`),
      ...Object.keys(baseEnvironment(tool, inheritance)),
    ]),
  ];
  writeJsonFile(profile.serviceEnvironment, Object.fromEntries(names.map((name) => [name, process.env[name]])));
}

/** What the service manager sets wins: it knows this login's SSH agent, and the owner's later edits. */
export function loadEnvironment(profile: Profile): void {
  const saved = readJsonFile<Record<string, string>>(profile.serviceEnvironment) ?? {};
  for (const [name, value] of Object.entries(saved)) process.env[name] ??= value;
}
