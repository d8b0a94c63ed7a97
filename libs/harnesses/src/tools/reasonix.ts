import type { ToolDescriptor } from '../descriptor.js';
import { acp, type AcpQuirks } from '../drivers/acp/index.js';
import { count, items, record, records, string } from '../loose-json.js';
import { fieldOf, providersAt } from './endpoints.js';
import { addInstructions, sessionsAnd } from './shared.js';

const NEEDS_A_PERSON = /^(exit_plan_mode|remember|forget|sandbox_escape|config_write|plan_mode_read_only_command)$/;

const quirks: AcpQuirks = {
  // Otherwise its commands are sandboxed, and refused where that cannot be done.
  options: { tool_approval: 'danger-full-access' },
  endsWithReply: true,
  // Its questions to the user come as requests for permission.
  refuses({ toolCallId, _meta }) {
    const { fresh, tool } = record(record(_meta)['reasonix.io']);
    return string(toolCallId).startsWith('ask-') || fresh === true || NEEDS_A_PERSON.test(string(tool));
  },
  // Each status holds the turn's usage so far.
  onNotification(method, { status }, { turn }) {
    if (method !== '_reasonix.io/session/status_update') return false;
    const { model, usage } = record(status);
    const { promptTokens, cacheHitTokens, completionTokens } = record(record(usage).turn);
    const cacheRead = count(cacheHitTokens);
    turn.forgetUsage();
    turn.spend(string(model), { input: count(promptTokens) - cacheRead, output: count(completionTokens), cacheRead });
    return true;
  },
};

export const reasonix: ToolDescriptor = {
  id: 'reasonix',
  label: 'Reasonix',
  executable: 'reasonix',
  testedVersion: '1.38.11',
  installHint: 'npm install -g reasonix',
  signIn: 'reasonix setup',
  reportsUsage: 'each-call',
  protocol: acp(quirks),
  reserved: 'acp --model= --profile= --planner= --sandbox-network= --sandbox-bash= --workspace-only',
  accepted: '',
  startsServersLate: true,
  reservedEnv: ['REASONIX_STATE_HOME'],
  thinkingLevels: 'per-model',
  retriesSilently: true,
  keptShell: /^\S*bash --noprofile --norc -i\s*$/,
  inheritsEnv: 'DEEPSEEK_API_KEY',
  endpoints: (machine) => providersAt(machine, fieldOf('config.toml', 'providers'), ['api_key_env'], 'base_url'),
  hosts: 'api.deepseek.com',
  home: {
    path: '.reasonix',
    variable: 'REASONIX_HOME',
    shows: 'config.toml settings.json .env plugins',
    envFiles: [{ ...fieldOf('.env'), wins: true }],
    mirror: { private: sessionsAnd('memory|archive|cache|desktop|mcp-state|stats|config\\.toml\\..*') },
  },
  instructions: 'new-session',
  skills: { under: 'home', path: 'skills', inRepository: ['.reasonix/skills', '.agents/skills'] },
  managedMcp: true,
  ownServers: ({ config }) =>
    Object.fromEntries(records(config('config.toml').plugins).map((server) => [string(server.name), server])),
  launch(run) {
    addInstructions(run, 'AGENTS.md');
    const config = run.machine.config('config.toml');
    const permissions = record(config.permissions);
    run.write('home', 'config.toml', {
      ...config,
      // A question that is refused would end the turn.
      permissions: { ...permissions, deny: [...items(permissions.deny), 'ask'] },
      ...(run.mcp && { plugins: Object.values(run.mcp.own) }),
    });
    return { args: ['acp'] };
  },
};
