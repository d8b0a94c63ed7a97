import type { Dispatch, McpServers } from '@retinue/contracts';
import { withSetVariables } from '@retinue/formats/mcp-variables';
import { isReservedVariable, launchArguments } from '@retinue/harnesses';
import { RUN_MARKER } from '@retinue/home';
import type { Spawnable } from '../machine/isolation.js';
import type { InstalledTool } from '../machine/machine.js';
import { ownServersOf } from '../machine/own-servers.js';
import type { DaemonSettings } from '../settings.js';
import type { RunDirectory } from './run-directory.js';
import { secretsOfRun } from './run-secrets.js';

export interface LaunchPlan {
  dispatch: Dispatch;
  tool: InstalledTool;
  directory: RunDirectory;
  skillsDirectory: string | undefined;
  settings: DaemonSettings;
}

export interface PreparedLaunch {
  secrets: string[];
  /** What the person should know of how this run differs from what was asked. */
  notices: string[];
  spawnable: (sessionId: string | null) => Spawnable;
}

/** The tool is given one file in place of its own configuration, so the machine's servers go into that too. */
function serversFor({ dispatch, tool }: LaunchPlan, notices: string[]): McpServers | null {
  const { inherit_mcp } = dispatch;
  const isSet = (name: string): boolean => name in tool.env || name in dispatch.custom_env;
  const mcp_servers =
    dispatch.mcp_servers &&
    Object.fromEntries(
      Object.entries(dispatch.mcp_servers).map(([name, server]) => [name, withSetVariables(server, isSet)]),
    );
  if (!inherit_mcp) return mcp_servers ?? {};
  if (!mcp_servers) return null;
  try {
    const own = ownServersOf(tool).filter(({ enabled }) => enabled);
    return { ...Object.fromEntries(own.map(({ name, config }) => [name, config])), ...mcp_servers };
  } catch (error) {
    notices.push(`The machine's own MCP servers are left out: ${(error as Error).message}`);
    return mcp_servers;
  }
}

const instructionsOf = ({ instructions, workspace_context }: Dispatch): string =>
  [instructions, workspace_context && `# Workspace context\n\n${workspace_context}`].filter(Boolean).join('\n\n');

function environmentOf({ dispatch, tool, settings }: LaunchPlan): Record<string, string> {
  return {
    ...tool.env,
    ...Object.fromEntries(Object.entries(dispatch.custom_env).filter(([name]) => !isReservedVariable(name))),
    RETINUE_TOKEN: dispatch.token,
    RETINUE_SERVER_URL: settings.server_url,
    RETINUE_WORKSPACE_ID: dispatch.workspace_id,
    RETINUE_AGENT_ID: dispatch.agent_id,
    RETINUE_AGENT_NAME: dispatch.agent_name,
    [RUN_MARKER]: dispatch.task_id,
    ...(settings.allow_insecure_http && { RETINUE_ALLOW_INSECURE_HTTP: 'true' }),
  };
}

/** Turns a dispatch into files, an environment and a command. No secret goes into the arguments. */
export function prepareLaunch(plan: LaunchPlan): PreparedLaunch {
  const { dispatch, tool, directory, skillsDirectory } = plan;
  const { id, launcher } = tool.descriptor;
  const notices: string[] = [];
  const servers = serversFor(plan, notices);
  const hiddenSkills =
    dispatch.disabled_runtime_skills.length > 0 && launcher.hideSkills?.settings(dispatch.disabled_runtime_skills);
  const file = (name: string, content: string | object | false | null | undefined): string | undefined =>
    content ? directory.writePrivate(name, typeof content === 'string' ? content : JSON.stringify(content)) : undefined;

  const launch = {
    instructionsFile: file('instructions.md', instructionsOf(dispatch)),
    mcpFile: file('mcp.json', servers && { mcpServers: servers }),
    hiddenSkillsFile: file('settings.json', hiddenSkills),
    skillsDirectory,
    model: dispatch.model || process.env[`RETINUE_${id.toUpperCase()}_MODEL`],
    thinkingLevel: dispatch.thinking_level,
    customArgs: dispatch.custom_args,
    help: tool.help,
  };
  return {
    notices,
    secrets: secretsOfRun(dispatch, servers, tool.env),
    spawnable: (sessionId) =>
      directory.confine(tool, launchArguments(launcher, { ...launch, sessionId }), environmentOf(plan)),
  };
}
