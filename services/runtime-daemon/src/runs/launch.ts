import { realpathSync } from 'node:fs';
import { isRecord, type Dispatch, type McpServers } from '@retinue/contracts';
import { isReservedVariable, launchArguments } from '@retinue/harnesses';
import { readJsonFile, RUN_MARKER } from '@retinue/home';
import { isSecretName, secretsIn, secretsInUrl } from '@retinue/secrets';
import type { Spawnable } from '../machine/isolation.js';
import type { InstalledTool, Machine } from '../machine/machine.js';
import { makeOwnedDirectory } from '../machine/tool-user.js';
import type { DaemonSettings } from '../settings.js';
import { RunDirectory } from './run-directory.js';

export interface PreparedLaunch {
  workDirectory: string;
  /** The values that must not leave the machine. */
  secrets: string[];
  /** What the person should know of how this run differs from what was asked. */
  notices: string[];
  spawnable: (sessionId: string | null) => Spawnable;
}

const strings = (value: unknown): Record<string, string> =>
  Object.fromEntries(
    Object.entries(isRecord(value) ? value : {}).filter(
      (entry): entry is [string, string] => typeof entry[1] === 'string',
    ),
  );

/** Of settings that are mostly plain, only those with a telling name, and passwords inside URLs. */
const tellingSecrets = (named: [name: string, value: string][]): string[] =>
  named.flatMap(([name, value]) => (isSecretName(name) ? secretsIn({ [name]: value }) : secretsInUrl(value)));

function secretsInServers(servers: McpServers): string[] {
  return Object.values(servers)
    .filter(isRecord)
    .flatMap(({ env, headers, url, args }) => {
      const words = Array.isArray(args) ? args.map(String) : [];
      const flagValues = words.map((word, index): [string, string] => {
        const [, flag, value] = /^(-[\w-]+)=(.*)$/s.exec(word) ?? [];
        return flag
          ? [flag, value!]
          : [words[index - 1]?.startsWith('-') && !word.startsWith('-') ? words[index - 1]! : '', word];
      });
      return [
        ...secretsIn(strings(env)),
        ...secretsIn(strings(headers)),
        ...tellingSecrets([['', String(url)], ...flagValues]),
      ];
    });
}

/** The tool is given one file in place of its own configuration, so the machine's servers go into that too. */
function machineServers(configPath: string, notices: string[]): McpServers {
  try {
    const servers = readJsonFile<{ mcpServers?: unknown }>(configPath)?.mcpServers;
    return isRecord(servers) ? (servers as McpServers) : {};
  } catch {
    notices.push(`The machine's own MCP servers are left out: ${configPath} could not be read.`);
    return {};
  }
}

function instructionsOf({ instructions, workspace_context }: Dispatch): string {
  return [instructions, workspace_context && `# Workspace context\n\n${workspace_context}`]
    .filter(Boolean)
    .join('\n\n');
}

/** Turns a dispatch into files, an environment and a command. No secret goes into the arguments. */
export function prepareLaunch(
  dispatch: Dispatch,
  tool: InstalledTool,
  machine: Machine,
  settings: DaemonSettings,
): PreparedLaunch {
  const { descriptor } = tool;
  const notices: string[] = [];
  const directory = new RunDirectory(machine, dispatch.conversation_id, dispatch.task_id);
  const paths = descriptor.paths(machine.user.home, tool.env[descriptor.configVariable]);
  makeOwnedDirectory(machine.user, paths.sessions);

  const servers = dispatch.mcp_servers && { ...machineServers(paths.mcpConfig, notices), ...dispatch.mcp_servers };
  const instructions = instructionsOf(dispatch);
  const files = {
    instructionsFile: instructions ? directory.writePrivate('instructions.md', instructions) : undefined,
    mcpFile: servers ? directory.writePrivate('mcp.json', JSON.stringify({ mcpServers: servers })) : undefined,
  };

  const env = {
    ...tool.env,
    ...Object.fromEntries(Object.entries(dispatch.custom_env).filter(([name]) => !isReservedVariable(name))),
    ...descriptor.env,
    TMPDIR: directory.temporary,
    TMP: directory.temporary,
    TEMP: directory.temporary,
    RETINUE_TOKEN: dispatch.token,
    RETINUE_SERVER_URL: settings.server_url,
    RETINUE_WORKSPACE_ID: dispatch.workspace_id,
    RETINUE_AGENT_ID: dispatch.agent_id,
    RETINUE_AGENT_NAME: dispatch.agent_name,
    [RUN_MARKER]: dispatch.task_id,
    ...(settings.allow_insecure_http && { RETINUE_ALLOW_INSECURE_HTTP: 'true' }),
  };
  const launch = {
    ...files,
    model: dispatch.model || (process.env[`RETINUE_${descriptor.id.toUpperCase()}_MODEL`] ?? ''),
    thinkingLevel: dispatch.thinking_level,
    customArgs: dispatch.custom_args,
    help: tool.help,
  };

  return {
    workDirectory: directory.work,
    notices,
    secrets: [
      dispatch.token,
      ...secretsIn(dispatch.custom_env),
      ...secretsInServers(servers ?? {}),
      ...tellingSecrets(Object.entries(tool.env)),
    ],
    spawnable: (sessionId) =>
      machine.confine({
        command: [tool.path, ...launchArguments(descriptor, { ...launch, sessionId })],
        env,
        cwd: directory.work,
        readable: [tool.installation, directory.scratch],
        writable: [directory.work, directory.temporary],
        sessions: { store: realpathSync(paths.sessions), own: directory.sessions },
      }),
  };
}
