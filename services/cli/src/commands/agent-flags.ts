import { RetinueError, type Client } from '@retinue/client';
import type {
  AgentBudget,
  FallbackRuntime,
  InvocationTarget,
  JsonObject,
  Network,
  PermissionMode,
  UpdateAgent,
} from '@retinue/contracts';
import { Option, type Command } from 'commander';
import { parseJson, readSecretText, readThreeWay, repeatable, threeWay, wholeNumber, type Options } from '../input.js';
import { memberId, runtimeId, skillIds } from '../references.js';

export type AgentFlags = Options & {
  name?: string;
  runtimeId?: string;
  description?: string;
  model?: string;
  thinkingLevel?: string;
  serviceTier?: string;
  customArgs?: string;
  fallback?: string[];
  fallbackRuntimes?: string;
  budget?: string;
  runtimeConfig?: string;
  skillIds?: string;
  disabledRuntimeSkills?: string;
  inheritRuntimeMcp?: boolean;
  network?: Network;
  allowHost?: string[];
  maxConcurrentTasks?: number;
  permissionMode?: PermissionMode;
  visibility?: 'private' | 'workspace';
  publicToWorkspace?: boolean;
  publicToMember?: string[];
};

export const networkOption = (description: string): Option =>
  new Option('--network <network>', description).choices(['internet', 'restricted'] satisfies Network[]);

const commaSeparated = (text: string): string[] =>
  text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);

export function withAgentFlags(command: Command): Command {
  command
    .option('--name <name>', 'unique in the workspace')
    .option('--runtime-id <runtime>', "the runtime's id, name or tool")
    .option('--description <text>', 'for people; it never reaches the tool')
    .option('--model <model>', '"" for the tool\'s default')
    .option('--thinking-level <level>', '"" for the tool\'s default')
    .option('--service-tier <tier>', '"" for the tool\'s default')
    .option('--fallback <runtime[=model]>', 'where work goes next; repeat it for more; replaces the list', repeatable)
    .addOption(
      new Option('--fallback-runtimes <json>', "the whole list, as the API takes it; '[]' clears").conflicts(
        'fallback',
      ),
    )
    .option('--budget <json>', `all of its limits, such as {"run_usd": 5}; "agent budget" changes one`)
    .option('--skill-ids <skills>', 'its skills: ids or names, comma-separated')
    .option('--disabled-runtime-skills <names>', "the machine's own skills to keep from it, comma-separated")
    .option('--inherit-runtime-mcp', "give it the machine's own MCP servers too, as a new agent has")
    .option('--no-inherit-runtime-mcp', "keep the machine's own MCP servers from it")
    .addOption(networkOption('restricted leaves it its model, Retinue, package registries and the hosts below'))
    .option(
      '--allow-host <host>',
      'a public host that it reaches when restricted; repeatable or comma-separated; replaces the list; "" clears',
      repeatable,
    )
    .option('--runtime-config <json>', 'a JSON object for your own use; no tool gets it')
    .option('--custom-args <json>', "more arguments for the tool, as a JSON array; '[]' clears")
    .option('--max-concurrent-tasks <count>', 'from 1 to 50; 6 for a new agent', wholeNumber)
    .addOption(
      new Option('--permission-mode <mode>', 'who may run it: only you, or also the targets below').choices([
        'private',
        'public_to',
      ]),
    )
    .option('--public-to-workspace', 'every member may run it')
    .option('--public-to-member <member>', 'this member may run it (id or email; repeatable)', repeatable)
    .addOption(
      new Option('--visibility <who>', 'a shorter way to say who may run it').choices(['private', 'workspace']),
    );
  threeWay(command, 'instructions', 'given to the tool on every run');
  return threeWay(
    command,
    'mcp-config',
    'its own MCP servers, as {"mcpServers": {…}} or any tool\'s file; null clears',
  );
}

async function readAccess(
  api: Client,
  flags: AgentFlags,
): Promise<Pick<UpdateAgent, 'permission_mode' | 'invocation_targets'>> {
  const everyone = flags.publicToWorkspace ?? (!flags.permissionMode && flags.visibility === 'workspace');
  const members = await Promise.all((flags.publicToMember ?? []).map((ref) => memberId(api, ref)));
  const targets: InvocationTarget[] = members.map((target_id) => ({ target_type: 'member', target_id }));
  if (everyone) targets.push({ target_type: 'workspace' });
  if (targets.length === 0 && flags.permissionMode === 'public_to')
    throw RetinueError.invalid('--permission-mode public_to', 'needs --public-to-workspace or --public-to-member.');
  if (targets.length === 0) return { permission_mode: flags.permissionMode ?? (flags.visibility && 'private') };
  return {
    permission_mode: flags.permissionMode ?? (flags.visibility === 'private' ? 'private' : 'public_to'),
    invocation_targets: targets,
  };
}

async function readFallbacks(
  api: Client,
  { fallback, fallbackRuntimes }: AgentFlags,
): Promise<FallbackRuntime[] | undefined> {
  if (fallbackRuntimes !== undefined) return parseJson(fallbackRuntimes, 'fallback-runtimes');
  const read = async (given: string): Promise<FallbackRuntime> => {
    const [ref = '', model] = given.split(/=(.*)/s);
    return { runtime_id: await runtimeId(api, ref), model };
  };
  return fallback && Promise.all(fallback.map(read));
}

/** Only what was given: the rest stays undefined, and is not sent. */
export async function readAgentFlags(api: Client, flags: AgentFlags) {
  // Sent as text, which the server reads in every dialect.
  const mcpConfig = await readSecretText(flags, 'mcp-config');
  return {
    name: flags.name,
    description: flags.description,
    model: flags.model,
    thinking_level: flags.thinkingLevel,
    max_concurrent_tasks: flags.maxConcurrentTasks,
    instructions: await readThreeWay(flags, 'instructions'),
    custom_args: flags.customArgs === undefined ? undefined : parseJson<string[]>(flags.customArgs, 'custom-args'),
    mcp_config: mcpConfig?.trim() === 'null' ? null : mcpConfig,
    service_tier: flags.serviceTier,
    runtime_config:
      flags.runtimeConfig === undefined ? undefined : parseJson<JsonObject>(flags.runtimeConfig, 'runtime-config'),
    skill_ids: flags.skillIds === undefined ? undefined : await skillIds(api, flags.skillIds),
    disabled_runtime_skills:
      flags.disabledRuntimeSkills === undefined ? undefined : commaSeparated(flags.disabledRuntimeSkills),
    inherit_runtime_mcp: flags.inheritRuntimeMcp,
    network: flags.network,
    allowed_hosts: flags.allowHost?.flatMap(commaSeparated),
    runtime_id: flags.runtimeId === undefined ? undefined : await runtimeId(api, flags.runtimeId),
    fallback_runtimes: await readFallbacks(api, flags),
    budget: flags.budget === undefined ? undefined : parseJson<AgentBudget>(flags.budget, 'budget'),
    ...(await readAccess(api, flags)),
  };
}
