/** From an agent's setup to what its tool is started with, for a run and for a check alike. */
import type { RunSetup } from '@retinue/contracts';
import { isReservedVariable, reservedArgumentIn } from '@retinue/harnesses';
import type { Order } from '../launch/launch.js';
import type { Serving } from '../sandbox/run-sandbox.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';
import type { RunContext } from './run-context.js';

export function obstacleTo(tool: InstalledTool, { custom_args }: RunSetup): InstalledTool['problem'] {
  const reserved = reservedArgumentIn(tool.descriptor, custom_args);
  if (tool.problem || !reserved) return tool.problem;
  return {
    reason: 'agent_error.missing_config',
    message: `The agent's arguments hold ${reserved}, which this daemon reserves. Remove it.`,
  };
}

export function variablesOf(setup: RunSetup, { settings, checkoutRequests }: RunContext): Record<string, string> {
  return {
    ...Object.fromEntries(Object.entries(setup.custom_env).filter(([name]) => !isReservedVariable(name))),
    RETINUE_TOKEN: setup.token,
    // A brokered server's path is appended to it.
    RETINUE_SERVER_URL: settings.server_url.replace(/\/+$/, ''),
    RETINUE_DAEMON_URL: checkoutRequests.url,
    RETINUE_WORKSPACE_ID: setup.workspace_id,
    RETINUE_AGENT_ID: setup.agent_id,
    RETINUE_AGENT_NAME: setup.agent_name,
    RETINUE_TASK_ID: setup.task_id,
    ...(settings.allow_insecure_http && { RETINUE_ALLOW_INSECURE_HTTP: 'true' }),
  };
}

type Local = Pick<
  Order,
  'tool' | 'directory' | 'skills' | 'variables' | 'mcp' | 'sessionId' | 'prompt' | 'repositories'
> &
  Pick<Serving, 'notice'>;

export function orderOf(setup: RunSetup, { notice, ...local }: Local): Order {
  const { instructions, workspace_context } = setup;
  return {
    ...local,
    processId: setup.task_id,
    policy: local.directory.sandbox.policyFor(setup),
    serving: { setup, notice },
    instructions: [instructions, workspace_context && `# Workspace context\n\n${workspace_context}`]
      .filter(Boolean)
      .join('\n\n'),
    model: setup.model || (process.env[`RETINUE_${local.tool.descriptor.id.toUpperCase()}_MODEL`] ?? ''),
    thinkingLevel: setup.thinking_level,
    serviceTier: setup.service_tier,
    hiddenSkills: setup.disabled_runtime_skills,
    customArgs: setup.custom_args,
  };
}
