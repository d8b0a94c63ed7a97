import { allPages, type Client } from '@retinue/client';
import type { Agent, ConversationStarter, Priority } from '@retinue/contracts';
import { allRuntimeIds, restoreNeedsOwnerOf } from '@retinue/contracts/runtime-rules';
import { PRIORITIES } from '@retinue/contracts/task-states';
import { Option, type Command } from 'commander';
import { Bases, withBase, type BaseFlags } from '../bases.js';
import { parseJson, readFileBytes, readThreeWay, threeWay, type Options } from '../input.js';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { onAgent } from '../references.js';
import type { Session } from '../session.js';
import { warnIfShared, warnOfAccounts } from '../sharing.js';
import { agentBuilderCommands } from './agent-builder.js';
import { agentCheckCommands } from './agent-check.js';
import { agentEnvCommands, readVariables, withVariables } from './agent-env.js';
import { readAgentFlags, withAgentFlags, type AgentFlags } from './agent-flags.js';
import { agentHistoryCommands, baseOfInstructions } from './agent-history.js';
import { agentImportCommand } from './agent-import.js';
import { agentOwnerCommand } from './agent-owner.js';
import { agentSecretCommands, warnIfSecretsWait } from './agent-secrets.js';
import { agentShellCommand } from './agent-shell.js';
import { agentSkillCommands } from './agent-skills.js';
import { agentIntegrationCommands } from './integrations.js';
import { agentBudgetCommand } from './budget.js';
import { agentMcpCommands } from './mcp.js';
import { printTasks, reportNewTask, withFollowing, withTaskFilters, type Following, type TaskFilters } from './task.js';

type Flags = AgentFlags & OutputOptions & { conversationStarters?: string };

const MAX_AVATAR_BYTES = 5 * 1024 * 1024;

const COLUMNS: Columns<Agent> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  STATUS: ({ status, archived_at, runtime_bound }) =>
    archived_at ? 'archived' : runtime_bound ? status : 'no runtime',
  REASON: ({ wait_reason, archived_at, runtime_bound }) => (archived_at || !runtime_bound ? undefined : wait_reason),
  RUNTIME: ({ runtime_id }, shorten) => shorten(runtime_id),
  MODEL: ({ model }) => model || 'default',
  ACCESS: ({ visibility, invocation_targets: { length } }) =>
    visibility === 'workspace' ? 'workspace' : length > 0 ? `owner + ${length}` : 'owner',
};

const withStarters = (command: Command): Command =>
  command.option('--conversation-starters <json>', `up to three, as [{"label": …, "prompt": …}]; '[]' clears`);

const readStarters = ({ conversationStarters }: Flags): ConversationStarter[] | undefined =>
  conversationStarters === undefined ? undefined : parseJson(conversationStarters, 'conversation-starters');

async function printSaved(api: Client, agent: Agent, options: OutputOptions): Promise<void> {
  printOne(agent, options);
  if (agent.permission_mode !== 'public_to') return;
  const key = { agent_id: agent.id };
  const [assigned, integrations] = await Promise.all([api.listAssignedServers(key), api.listIntegrations(key)]);
  warnIfShared(
    agent,
    assigned.items.some(({ delivery }) => delivery === 'machine'),
  );
  warnOfAccounts(agent, integrations.items);
}

function editingCommands(agent: Command, session: Session): void {
  withOutput(withVariables(withStarters(withAgentFlags(agent.command('create')))), 'json')
    .description('create an agent; it needs --name and --runtime-id')
    .action(async (flags: Flags) => {
      const { name, runtimeId } = flags;
      if (name === undefined || runtimeId === undefined)
        throw new Error('An agent needs --name and --runtime-id. "retinue runtime list" shows the runtimes.');
      const { api } = session;
      const fields = {
        ...(await readAgentFlags(api, flags)),
        conversation_starters: readStarters(flags),
        custom_env: await readVariables(flags),
      };
      await printSaved(api, await api.createAgent({ ...fields, name, runtime_id: fields.runtime_id! }), flags);
    });

  withOutput(withStarters(withAgentFlags(withBase(agent.command('update <agent>')))), 'json')
    .description('change an agent; runs in progress keep what they started with')
    .action(async (ref: string, flags: Flags & BaseFlags) => {
      const { api, agent_id } = await onAgent(session, ref);
      const changes = {
        ...(await readAgentFlags(api, flags)),
        conversation_starters: readStarters(flags),
      };
      async function send(base?: number): Promise<Agent> {
        const base_revision = flags.baseRevision ?? (base && (await baseOfInstructions(api, agent_id, base)));
        return api.updateAgent({ ...changes, agent_id, base_revision });
      }
      const texts = { instructions: changes.instructions };
      await printSaved(api, await new Bases(session).edit({ id: agent_id, texts, flags, send }), flags);
      if (changes.runtime_id || changes.fallback_runtimes) await warnIfSecretsWait(api, agent_id);
    });

  withOutput(withVariables(withAgentFlags(agent.command('copy <agent>'))), 'json')
    .description('make your own copy, without variables or MCP servers; another --runtime-id needs --model')
    .option('--no-skills', "leave out the source's skills")
    .action(async (ref: string, flags: Flags & { skills: boolean }) => {
      const { api, agent_id } = await onAgent(session, ref);
      const changes = {
        ...(await readAgentFlags(api, flags)),
        custom_env: await readVariables(flags),
        ...(!flags.skills && { skill_ids: [] }),
      };
      await printSaved(api, await api.copyAgent({ ...changes, agent_id }), flags);
    });

  withOutput(agent.command('avatar <agent>'), 'json')
    .description('give an agent a picture')
    .addOption(new Option('--file <path>', 'a PNG, JPEG, GIF or WebP of up to 5 MiB').conflicts('emoji'))
    .option('--emoji <character>', 'one emoji')
    .action(async (ref: string, { file, emoji, ...options }: OutputOptions & { file?: string; emoji?: string }) => {
      if (!file && !emoji) throw new Error('Give --file or --emoji.');
      const { api, agent_id } = await onAgent(session, ref);
      const content = file && (await readFileBytes(file, MAX_AVATAR_BYTES));
      printOne(
        await (content === undefined
          ? api.updateAgent({ agent_id, avatar_url: `emoji:${emoji}` })
          : api.setAgentAvatar({ agent_id, content })),
        options,
      );
    });
}

export function agentCommands(program: Command, session: Session): void {
  const agent = program.command('agent').description('create, change and run agents');

  withOutput(agent.command('list'), 'table')
    .description('list the agents you own or may run')
    .option('--include-archived', 'list archived ones too')
    .action(async (options: OutputOptions & { includeArchived?: boolean }) => {
      const { api } = session;
      printList(
        await allPages((paging) => api.listAgents({ include_archived: options.includeArchived, ...paging })),
        options,
        COLUMNS,
      );
    });

  const plain = [
    ['get', 'getAgent', 'show an agent, by name or id'],
    ['restore', 'restoreAgent', 'restore an archived agent'],
  ] as const;
  for (const [name, operation, description] of plain) {
    withOutput(agent.command(`${name} <agent>`), 'json')
      .description(description)
      .action(async (ref: string, options: OutputOptions) => {
        const { api, agent_id } = await onAgent(session, ref);
        printOne(new Bases(session).shown(await api[operation]({ agent_id })), options);
      });
  }

  withOutput(agent.command('archive <agent>'), 'json')
    .description('archive an agent, and cancel its unfinished tasks')
    .action(async (ref: string, options: OutputOptions) => {
      const { api, agent_id } = await onAgent(session, ref);
      const runtimes = await allPages(api.listRuntimes);
      const archived = await api.archiveAgent({ agent_id });
      printOne(archived, options);
      const closed = runtimes.find(({ id, can }) => allRuntimeIds(archived).includes(id) && !can?.includes('use'));
      if (closed) notice(restoreNeedsOwnerOf(closed));
    });

  editingCommands(agent, session);

  withFollowing(threeWay(agent.command('run <agent>'), 'prompt', 'what the agent should do'))
    .description('give an agent a task')
    .option('--conversation <key>', "runs under one key take turns, and share a directory and the tool's session")
    .addOption(new Option('--priority <priority>', 'medium by default').choices(PRIORITIES))
    .option('--repo <url>', 'a workspace repository, checked out before the tool starts')
    .option('--ref <ref>', 'a branch, tag or commit of it')
    .action(
      async (
        ref: string,
        options: Options & Following & { conversation?: string; priority?: Priority; repo?: string; ref?: string },
      ) => {
        const prompt = await readThreeWay(options, 'prompt');
        if (prompt === undefined) throw new Error('Say what to do, with --prompt, --prompt-stdin or --prompt-file.');
        const { api, agent_id } = await onAgent(session, ref);
        const {
          conversation,
          priority,
          repo: repository_url,
          ref: repository_ref,
          idempotencyKey: idempotency_key,
        } = options;
        await reportNewTask(
          api,
          await api.runAgent({
            agent_id,
            prompt,
            conversation,
            priority,
            repository_url,
            repository_ref,
            idempotency_key,
          }),
          options,
        );
      },
    );

  withTaskFilters(agent.command('tasks <agent>'))
    .description("list an agent's tasks, newest first")
    .action((ref: string, options: TaskFilters) => printTasks(session.api, { ...options, agent: ref }));

  for (const addCommands of [
    agentBuilderCommands,
    agentEnvCommands,
    agentSecretCommands,
    agentSkillCommands,
    agentMcpCommands,
    agentIntegrationCommands,
    agentCheckCommands,
    agentShellCommand,
    agentHistoryCommands,
    agentBudgetCommand,
    agentImportCommand,
    agentOwnerCommand,
  ])
    addCommands(agent, session);
}
