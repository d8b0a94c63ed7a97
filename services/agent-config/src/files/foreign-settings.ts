/** Works out what of another tool's agent can be had on one runtime. The rest is reported, and never dropped in silence. */
import { AgentSettings, codePoints, hasCode, nameKey, parse, type JsonObject, type LeftOut } from '@retinue/contracts';
import { quoted, type ForeignAgent } from '@retinue/formats';
import { assertAvatar, DEFAULT_SETTINGS, withChanges, type Settings } from '../agents/settings.js';
import { assertSuits, type Target } from '../agents/tool-fit.js';

const MAX_DESCRIPTION = 255;
/** Without these, the agent could do more than it could before. */
const RESTRICTING = new Set(['custom_args', 'disabled_runtime_skills', 'network']);
const BUILT_IN_TOOL = /^(?!mcp__)[A-Za-z]\w*$/;

export interface Carried {
  settings: JsonObject;
  leftOut: LeftOut[];
}

function chooseModel({ dialect, models }: ForeignAgent, { tool, models: listed }: Target): string | undefined {
  // An export from a system like this one names its model as the tool does.
  const isNative = dialect === tool.agentDialect || (dialect === 'multica' && !tool.ownModels);
  return models
    .map((model) => {
      if (isNative || tool.ownModels?.test(model)) return model;
      return listed.find(({ id, label }) => [id, label].some((known) => nameKey(known) === nameKey(model)))?.id;
    })
    .find(Boolean);
}

function restrictTools(
  { dialect, tools: { allowed, denied }, servers, serverNames, skills }: ForeignAgent,
  { tool }: Target,
): Carried {
  const lost = (field: string, message: string): LeftOut => ({ field, message, restriction: true });
  if (!allowed && denied.length === 0) return { settings: {}, leftOut: [] };
  if (dialect !== tool.agentDialect || !tool.restrictTools) {
    const message = `will not hold: on ${tool.label} the agent gets every tool`;
    return {
      settings: {},
      leftOut: [
        ...(allowed ? [lost('tools', message)] : []),
        ...(denied.length > 0 ? [lost('disallowedTools', message)] : []),
      ],
    };
  }
  const custom_args = tool.restrictTools(
    allowed?.filter((name) => BUILT_IN_TOOL.test(name)),
    denied,
  );
  if (!allowed) return { settings: { custom_args }, leftOut: [] };

  // The arguments do not reach MCP tools, so the machine's servers are kept away, and any other is given whole.
  const givenServers = [...Object.keys(servers), ...serverNames];
  const wholeServer = (server: string): string[] => [`mcp__${server}`, `mcp__${server}__*`];
  const partly = givenServers.filter((server) => !wholeServer(server).some((name) => allowed.includes(name)));
  const withheld = allowed.filter(
    (name) => !BUILT_IN_TOOL.test(name) && !givenServers.some((server) => `${name}__`.startsWith(`mcp__${server}__`)),
  );
  const lacksSkillTool = skills.length > 0 && !allowed.includes('Skill');
  return {
    settings: { custom_args, inherit_runtime_mcp: false },
    leftOut: [
      ...(lacksSkillTool
        ? [
            {
              field: 'tools',
              message: 'lacks Skill, which the agent needs here to load its skills',
              restriction: false,
            },
          ]
        : []),
      ...partly.map((server) =>
        lost('tools', `will not hold for the MCP server ${quoted(server)}: the agent gets all of its tools`),
      ),
      ...withheld.map((name) => ({
        field: 'tools',
        message: `has ${quoted(name)}, which the agent goes without: only whole built-in tools can be allowed`,
        restriction: false,
      })),
    ],
  };
}

/** Each setting is tried under the ordinary rules, so that one that does not suit costs only itself. */
export function carryOver(foreign: ForeignAgent, target: Target): Carried {
  const restriction = restrictTools(foreign, target);
  const leftOut = [...restriction.leftOut];
  const note = (field: string, message: string) =>
    leftOut.push({ field, message, restriction: RESTRICTING.has(field) });

  let { description } = foreign;
  if (codePoints(description) > MAX_DESCRIPTION) {
    description = `${[...description].slice(0, MAX_DESCRIPTION - 1).join('')}…`;
    note('description', `is cut to ${MAX_DESCRIPTION} characters`);
  }
  const model = chooseModel(foreign, target);
  if (!model && foreign.models.length > 0)
    note('model', `${quoted(foreign.models[0]!)} is not known to ${target.tool.label}, whose default is used`);

  const settings: JsonObject = {};
  for (const [name, value] of Object.entries({
    description,
    ...(model && { model }),
    ...foreign.settings,
    ...restriction.settings,
  })) {
    try {
      const parsed = parse(AgentSettings, { workspace_id: 'any', ...settings, [name]: value });
      assertAvatar(parsed.avatar_url, '');
      assertSuits(target, withChanges(DEFAULT_SETTINGS, parsed), [name as keyof Settings]);
      settings[name] = value;
    } catch (error) {
      if (!hasCode(error, 'invalid_input')) throw error;
      note(name, `is left out, as it ${error.errors![0]!.message}`);
    }
  }
  return { settings, leftOut };
}
