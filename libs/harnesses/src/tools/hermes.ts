import { join, resolve } from 'node:path';
import type { Launching, ToolDescriptor } from '../descriptor.js';
import { acp } from '../drivers/acp/index.js';
import type { Tokens, Turn } from '../drivers/turn.js';
import { record, string } from '../loose-json.js';
import type { MachineFiles } from '../tool-home.js';
import { fieldOf, PROVIDER_HOSTS, providersAt } from './endpoints.js';
import { adaptingServers, type NamedServer } from './given-servers.js';
import { pathsIn, PROVIDER_KEYS, sessionsAnd } from './shared.js';

/** After `hermes profile use`, its settings and sign-in are that profile's. */
function homeInUse({ home, text }: MachineFiles): string {
  const profile = text('active_profile').trim().toLowerCase();
  return /^[\w-]+$/.test(profile) && profile !== 'default' ? join(home, 'profiles', profile) : home;
}

const isRelative = (path: string): boolean => !/^[~$/]/.test(path);

function skillFolders(machine: MachineFiles): string[] {
  const source = homeInUse(machine);
  const { external_dirs } = record(machine.config(join(source, 'config.yaml')).skills);
  return pathsIn(external_dirs).map((path) => (isRelative(path) ? resolve(source, path) : path));
}

/** Its `.env` wins over its environment, and its skill folders are relative to its home. */
function keepToOwnHome({ machine, home, write }: Launching): void {
  const source = homeInUse(machine);
  write('home', '.env', `${machine.text(join(source, '.env'))}\nHERMES_HOME=${JSON.stringify(home)}\n`);
  const config = machine.config(join(source, 'config.yaml'));
  const skills = record(config.skills);
  if (!pathsIn(skills.external_dirs).some(isRelative)) return;
  const external_dirs = skillFolders(machine);
  // As JSON, since its YAML reader would take an unquoted "off" or "no" for a boolean.
  write('home', 'config.yaml', JSON.stringify({ ...config, skills: { ...skills, external_dirs } }));
}

/** Commands get the variables of a login shell, which may reset the PATH and lose `retinue`. Bash reads this after it. */
function restorePath({ machine, variables, write }: Launching): Record<string, string> {
  const script = [
    'shopt -q login_shell && export PATH="$HERMES_RUN_PATH:$PATH"',
    '[ -z "$HERMES_RUN_BASH_ENV" ] || . "$HERMES_RUN_BASH_ENV"',
  ];
  return {
    // Its shells get this without the prefix.
    _HERMES_FORCE_BASH_ENV: write('scratch', 'bash-env.sh', script.join('\n')),
    HERMES_RUN_PATH: machine.env.PATH!,
    HERMES_RUN_BASH_ENV: variables.BASH_ENV ?? machine.env.BASH_ENV ?? '',
  };
}

/** It would ignore a server that has the name of one of the machine's. */
function underFreeName([name, server]: NamedServer, { machine }: Launching): NamedServer {
  const own = record(machine.config(join(homeInUse(machine), 'config.yaml')).mcp_servers);
  return [Object.hasOwn(own, name) && record(own[name]).enabled !== false ? `${name}-retinue` : name, server];
}

const GAVE_UP =
  /^[\d :-]+ \[ERROR\] [\w.]+: ((?:Non-retryable client error|API call failed after).*?)(?: \| provider=.*)?$/m;
const causes = new WeakMap<Turn, string>();

const MODEL_CALL = /^[\d :-]+ \[INFO\] [\w.]+: API call #\d+: .*? in=(\d+) out=(\d+)(?:.* cache=(\d+)\/)?/gm;
/** A turn that fails or is cancelled gives no usage, so its log is counted too. */
const loggedCalls = new WeakMap<Turn, Tokens[]>();

const callsIn = (log: string): Tokens[] =>
  [...log.matchAll(MODEL_CALL)].map(([, prompt, output, cached = '0']) => ({
    input: Number(prompt) - Number(cached),
    output: Number(output),
    cacheRead: Number(cached),
  }));

const protocol = acp({
  endsWithReply: true,
  takesRemoteServers: true,
  losesServersWithModel: true,
  usageIsCumulative: true,
  // Asked for a session that it lacks, it opens another.
  sessionIdIn: ({ _meta }) => string(record(record(record(_meta).hermes).sessionProvenance).acpSessionId),
  // The error takes the place of the answer only if nothing was said before it. Its log always has it.
  onStderr(text, { turn }) {
    const cause = GAVE_UP.exec(text)?.[1];
    if (cause) causes.set(turn, cause);
    loggedCalls.set(turn, [...(loggedCalls.get(turn) ?? []), ...callsIn(text)]);
  },
  // A turn that failed ends like any other. Only its usage is missing.
  judge({ reply }, { turn, model }) {
    if (!reply?.usage) for (const tokens of loggedCalls.get(turn) ?? []) turn.spend(model, tokens);
    if (reply?.stopReason !== 'end_turn') return;
    if (reply.usage) turn.complete(turn.answer.replace(/^\n+/, ''));
    else turn.fail(causes.get(turn) ?? (turn.answer.slice(-2_000) || 'The tool gave no reason.'));
  },
});

export const hermes: ToolDescriptor = {
  id: 'hermes',
  label: 'Hermes',
  executable: 'hermes',
  minVersion: '0.19.0',
  testedVersion: '0.19.0',
  installHint: 'pip install "hermes-agent[acp,mcp]"',
  signIn: 'hermes setup',
  protocol: adaptingServers(protocol, underFreeName),
  reserved: 'acp --resume= --continue -p= --profile= --setup --setup-browser --check',
  env: { HERMES_YOLO_MODE: '1' },
  reservedEnv: ['_HERMES_FORCE_BASH_ENV', 'HERMES_RUN_PATH', 'HERMES_RUN_BASH_ENV'],
  inheritsEnv: `HERMES_* NOUS_* ${PROVIDER_KEYS}`,
  endpoints(machine) {
    const file = join(homeInUse(machine), 'config.yaml');
    return [
      { keys: [fieldOf(file, 'model', 'api_key')], url: [fieldOf(file, 'model', 'base_url')] },
      ...['custom_providers', 'providers', 'auxiliary'].flatMap((section) =>
        providersAt(machine, fieldOf(file, section), ['api_key', 'key_env'], 'base_url'),
      ),
    ];
  },
  hosts: `${PROVIDER_HOSTS} portal.nousresearch.com inference-api.nousresearch.com`,
  home: {
    path: '.hermes',
    variable: 'HERMES_HOME',
    shows: 'config.yaml .env plugins bin',
    beside: skillFolders,
    envFiles: [{ ...fieldOf('.env'), wins: true }],
    signIns: ['providers.*', 'credential_pool.*.*'].map((entries) => ({
      label: 'sign-ins to model providers',
      file: 'auth.json',
      entries,
      tokens: 'access_token refresh_token tokens.access_token tokens.refresh_token',
      times: 'last_refresh expires_at expires_at_ms',
      account: 'id tokens.account_id',
    })),
    mirror: {
      private: sessionsAnd(
        'state\\.db.*',
        'memories',
        'profiles',
        'active_profile',
        '\\.skills_prompt_snapshot\\.json',
      ),
      onlyForSkills: true,
      source: homeInUse,
    },
  },
  instructions: 'prompt',
  skills: { under: 'home', path: 'skills' },
  managedMcp: true,
  launch(run) {
    if (run.skills || !run.hasRealHome) keepToOwnHome(run);
    return { args: ['acp'], env: restorePath(run) };
  },
};
