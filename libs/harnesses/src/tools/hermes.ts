import { resolve } from 'node:path';
import type { Launching, ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import { items, record, string } from '../loose-json.js';
import { PROVIDER_KEYS, sessionsAnd } from './shared.js';

/** Its `.env` wins over its environment, and its skill folders are relative to its home. */
function keepToOwnHome({ machine, home, write }: Launching): void {
  const config = machine.config('config.yaml');
  const skills = record(config.skills);
  const external_dirs = items(skills.external_dirs)
    .map(string)
    .map((path) => (/^[~$]/.test(path) ? path : resolve(machine.home, path)));
  write('home', 'config.yaml', { ...config, skills: { ...skills, external_dirs } });
  write('home', '.env', `${machine.text('.env')}\nHERMES_HOME=${JSON.stringify(home)}\n`);
}

export const hermes: ToolDescriptor = {
  id: 'hermes',
  label: 'Hermes',
  executable: 'hermes',
  installHint: 'pip install "hermes-agent[acp]"',
  signIn: 'hermes setup',
  protocol: acp({
    takesRemoteServers: true,
    // Asked for a session that it lacks, it opens another.
    sessionIdIn: ({ _meta }) => string(record(record(record(_meta).hermes).sessionProvenance).acpSessionId),
    failureInAnswer: /(API call failed after \d+ retries.*)/s,
  }),
  reserved: 'acp --resume= --continue -p= --profile=',
  thinkingLevels: 'per-model',
  env: { HERMES_YOLO_MODE: '1' },
  inheritsEnv: `HERMES_* NOUS_* ${PROVIDER_KEYS}`,
  home: {
    path: '.hermes',
    variable: 'HERMES_HOME',
    mirror: { private: sessionsAnd('state\\.db.*', 'memories', 'profiles', 'active_profile'), onlyForSkills: true },
  },
  instructions: 'prompt',
  skills: { under: 'home', path: 'skills' },
  managedMcp: true,
  launch(run) {
    if (run.skills) keepToOwnHome(run);
    return { args: ['acp'] };
  },
};
