import type { ToolDescriptor } from '../descriptor.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import { readUpdate } from '../drivers/acp/updates.js';
import { record, string } from '../loose-json.js';
import { tokensIn } from '../token-counts.js';
import type { MachineFiles, ModelEndpoint } from '../tool-home.js';
import { fieldOf, PROVIDER_HOSTS } from './endpoints.js';
import { PROVIDER_KEYS, without } from './shared.js';

/** A skill in its workspace counts only if this switches it on. */
function manifest(names: string[]) {
  const stamp = { source: 'customized', updated_at: new Date().toISOString() };
  const entry = (name: string) => ({
    ...stamp,
    enabled: true,
    channels: ['all'],
    metadata: { ...stamp, name, description: '', protected: false },
  });
  const skills = Object.fromEntries(names.map((name) => [name, entry(name)]));
  return { schema_version: 'workspace-skill-manifest.v1', version: 0, skills };
}

const quirks: AcpQuirks = {
  // Later versions go by the session's directory.
  sessionParams: ({ work }) => ({ _meta: { 'qwenpaw.coding_project_dir': work } }),
  options: { mode: 'bypassPermissions' },
  endsWithReply: true,
  // When a server does not start, it refuses the session with an empty reason.
  judge({ error }, { run, turn, sessionId }) {
    const names = Object.keys(run.mcp?.given ?? {}).join(', ');
    if (sessionId || !names || !error?.includes('"details":""')) return;
    const words = `The tool opened no session, as happens when one of its MCP servers does not start: ${names}. A check of the agent shows which.`;
    turn.fail(words, { reason: 'agent_error.process_failure' });
  },
  // Both the cause of a failure and each model call's usage come marked on a piece of text.
  onNotification(_, params, { turn }) {
    const { _meta, content } = readUpdate(params).update;
    const { usage, 'qwenpaw.error': isError } = record(_meta);
    if (usage) turn.spend(string(record(usage).model), tokensIn(usage));
    if (isError) turn.fail(string(record(content).text));
    return false;
  },
};

const secretsOf = ({ env, home }: MachineFiles): string => env.QWENPAW_SECRET_DIR ?? `${home}.secret`;

/** That of the provider in use. A key that it has encrypted is of no use to the daemon. */
function endpoints(machine: MachineFiles): ModelEndpoint[] {
  const providers = `${secretsOf(machine)}/providers`;
  const id = string(machine.config(`${providers}/active_model.json`).provider_id);
  return ['custom', 'builtin']
    .map((kind) => `${providers}/${kind}/${id}.json`)
    .filter((file) => !string(machine.config(file).api_key).startsWith('ENC:'))
    .map((file) => ({ keys: [fieldOf(file, 'api_key')], url: [fieldOf(file, 'base_url')] }));
}

export const qwenpaw: ToolDescriptor = {
  id: 'qwenpaw',
  label: 'QwenPaw',
  executable: 'qwenpaw',
  minVersion: '2.0.1',
  testedVersion: '2.2.2',
  installHint: 'pip install qwenpaw',
  signIn: 'qwenpaw init',
  reportsUsage: 'each-call',
  protocol: acp(quirks),
  reserved: 'acp --workspace= --runtime-provider= --local-diagnostics',
  accepted: '--agent= --debug',
  // Choosing one over the protocol would rewrite the user's own settings.
  managesModel: true,
  inheritsEnv: `QWENPAW_* ${PROVIDER_KEYS}`,
  endpoints,
  hosts: PROVIDER_HOSTS,
  home: {
    path: '.qwenpaw',
    variable: 'QWENPAW_WORKING_DIR',
    shows: 'config.json .env workspaces/*/agent.json plugins',
    beside: (machine) =>
      ['.master_key', 'providers/*.json', 'providers/*/*.json'].map((name) => `${secretsOf(machine)}/${name}`),
    movedBy: ['QWENPAW_SECRET_DIR'],
    // These hold the credentials of the owner's chat accounts.
    trim: { 'config.json': without('channels'), 'agent.json': without('channels') },
    skills: 'skill_pool',
  },
  instructions: 'prompt',
  skills: { under: 'home', path: 'skills' },
  managedMcp: true,
  needsAllServers: true,
  acceptsAnySession: true,
  launch(run) {
    run.write('home', 'skill.json', manifest(run.skills?.names ?? []));
    // Without that flag, it keeps the cause of a failure to itself.
    return { args: ['acp', '--local-diagnostics'], lastArgs: ['--workspace', run.home] };
  },
};
