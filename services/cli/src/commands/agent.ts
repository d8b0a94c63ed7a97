import { allPages } from '@retinue/client';
import type { Agent, Priority } from '@retinue/contracts';
import { PRIORITIES } from '@retinue/contracts/task-states';
import { Option, type Command } from 'commander';
import { readJsonThreeWay, readThreeWay, threeWay, wholeNumber, type Options } from '../input.js';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { agentId } from '../references.js';
import type { Session } from '../session.js';
import { readAgentFlags, withAgentFlags, type AgentFlags } from './agent-flags.js';
import { printTasks, reportNewTask, withFollowing, withTaskFilters, type Following, type TaskFilters } from './task.js';

type Variables = Record<string, string>;

const COLUMNS: Columns<Agent> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  STATUS: ({ status }) => status,
  RUNTIME: ({ runtime_id }, shorten) => shorten(runtime_id),
  MODEL: ({ model }) => model || 'default',
  ACCESS: ({ visibility, invocation_targets: { length } }) =>
    visibility === 'workspace' ? 'workspace' : length > 0 ? `owner + ${length}` : 'owner',
};

const ENV_HELP = 'variables, as a JSON object; prefer a file or stdin, which stay out of shell history';

function printSaved(agent: Agent, options: OutputOptions): void {
  printOne(agent, options);
  if (agent.permission_mode === 'public_to' && (agent.has_custom_env || agent.mcp_config_redacted)) {
    notice('Note: whoever may run this agent can have it disclose its variables and MCP credentials.');
  }
}

export function agentCommands(program: Command, session: Session): void {
  const agent = program.command('agent').description('create, change and run agents');

  withOutput(agent.command('list'), 'table')
    .description('list the agents you own or may run')
    .action(async (options: OutputOptions) => printList(await allPages(session.api.listAgents), options, COLUMNS));

  withOutput(agent.command('get <agent>'), 'json')
    .description('show an agent, by name or id')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.getAgent({ agent_id: await agentId(api, ref) }), options);
    });

  withOutput(threeWay(withAgentFlags(agent.command('create')), 'custom-env', ENV_HELP), 'json')
    .description('create an agent; it needs --name and --runtime-id')
    .action(async (flags: AgentFlags & OutputOptions) => {
      if (flags.name === undefined || flags.runtimeId === undefined)
        throw new Error('An agent needs --name and --runtime-id. "retinue runtime list" shows the runtimes.');
      const { api } = session;
      const fields = await readAgentFlags(api, flags);
      const custom_env = await readJsonThreeWay<Variables>(flags, 'custom-env');
      printSaved(
        await api.createAgent({ ...fields, name: flags.name, runtime_id: fields.runtime_id!, custom_env }),
        flags,
      );
    });

  withOutput(withAgentFlags(agent.command('update <agent>')), 'json')
    .description('change an agent; runs in progress keep what they started with')
    .option('--base-revision <number>', 'refuse if the agent has changed since this revision', wholeNumber)
    .action(async (ref: string, flags: AgentFlags & OutputOptions & { baseRevision?: number }) => {
      const { api } = session;
      const changes = { ...(await readAgentFlags(api, flags)), base_revision: flags.baseRevision };
      printSaved(await api.updateAgent({ ...changes, agent_id: await agentId(api, ref) }), flags);
    });

  withFollowing(threeWay(agent.command('run <agent>'), 'prompt', 'what the agent should do'))
    .description('give an agent a task')
    .option('--conversation <key>', "runs under one key take turns, and share a directory and the tool's session")
    .addOption(new Option('--priority <priority>', 'medium by default').choices(PRIORITIES))
    .action(async (ref: string, options: Options & Following & { conversation?: string; priority?: Priority }) => {
      const prompt = await readThreeWay(options, 'prompt');
      if (prompt === undefined) throw new Error('Say what to do, with --prompt, --prompt-stdin or --prompt-file.');
      const { api } = session;
      const { conversation, priority, idempotencyKey: idempotency_key } = options;
      const task = await api.runAgent({
        agent_id: await agentId(api, ref),
        prompt,
        conversation,
        priority,
        idempotency_key,
      });
      await reportNewTask(api, task, options);
    });

  withTaskFilters(agent.command('tasks <agent>'))
    .description("list an agent's tasks, newest first")
    .action((ref: string, options: TaskFilters) => printTasks(session.api, { ...options, agent: ref }));

  const env = agent.command('env').description("an agent's environment variables (admins only, and audited)");

  withOutput(env.command('get <agent>'), 'json')
    .description('unlock and show the variables')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.getAgentEnv({ agent_id: await agentId(api, ref) }), options);
    });

  withOutput(threeWay(env.command('set <agent>'), 'custom-env', ENV_HELP), 'json')
    .description('replace all the variables; {} clears them, and the value **** keeps a stored one')
    .action(async (ref: string, options: Options & OutputOptions) => {
      const custom_env = await readJsonThreeWay<Variables>(options, 'custom-env');
      if (custom_env === undefined)
        throw new Error('Give the variables, with --custom-env, --custom-env-stdin or --custom-env-file.');
      const { api } = session;
      printOne(await api.setAgentEnv({ agent_id: await agentId(api, ref), custom_env }), options);
    });
}
