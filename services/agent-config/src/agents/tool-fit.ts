/** These rules say whether settings suit a runtime's tool. All that is known of a tool comes from its descriptor and its model list. */
import { RetinueError, type McpServers, type Model } from '@retinue/contracts';
import { readMcpServers } from '@retinue/formats';
import {
  canHideSkills,
  hasFlag,
  problemWithArguments,
  reservedArgumentIn,
  type ToolDescriptor,
} from '@retinue/harnesses';
import type { Settings } from './settings.js';

export interface Target {
  tool: ToolDescriptor;
  /** These are the models last read from the runtime, which may never have been asked. */
  models: Model[];
}

const PLAUSIBLE_CHOICE = /^[A-Za-z0-9][\w.-]*$/;

/** A suffix such as `[1m]` picks a variant of a model. */
const listedModel = ({ models }: Target, id: string): Model | undefined =>
  models.find((model) => model.id === id.replace(/\[.*\]$/, ''));

function assertChoice(
  field: string,
  value: string,
  offered: string[] | 'per-model' | undefined,
  subject: string,
): void {
  if (!value || (offered === 'per-model' ? PLAUSIBLE_CHOICE.test(value) : offered?.includes(value))) return;
  if (offered === 'per-model') throw RetinueError.invalid(field, 'must be a single word');
  throw RetinueError.invalid(
    field,
    offered?.length
      ? `must be empty or one of ${offered.join(', ')} for ${subject}`
      : `must be empty: ${subject} has none`,
  );
}

/** Checks the named settings only, so that a later change in a tool's lists does not block an unrelated edit. */
export function assertSuits(target: Target, settings: Settings, changed: (keyof Settings)[]): void {
  const { tool } = target;
  const { custom_args, model, thinking_level, service_tier, disabled_runtime_skills } = settings;
  const touches = (...names: (keyof Settings)[]): boolean =>
    changed.some((name) => name === 'runtime_id' || names.includes(name));

  if (touches('custom_args', 'disabled_runtime_skills')) {
    const hiding = disabled_runtime_skills.length > 0 ? tool.skills.hiddenBy : undefined;
    const reserved =
      reservedArgumentIn(tool, custom_args) ?? (hiding && hasFlag(custom_args, hiding) ? hiding : undefined);
    if (reserved)
      throw RetinueError.invalid('custom_args', `holds ${reserved}, which Retinue reserves for running ${tool.label}`);
    const problem = problemWithArguments(tool, custom_args);
    if (problem) throw RetinueError.invalid('custom_args', problem);
    if (disabled_runtime_skills.length > 0 && !canHideSkills(tool)) {
      throw RetinueError.invalid(
        'disabled_runtime_skills',
        `must be empty: ${tool.label} cannot be kept from the machine's skills`,
      );
    }
  }
  if (touches('inherit_runtime_mcp') && !settings.inherit_runtime_mcp && !tool.ownServers)
    throw RetinueError.invalid(
      'inherit_runtime_mcp',
      `must be true: ${tool.label} cannot be kept from the machine's MCP servers`,
    );
  if (!touches('model', 'thinking_level', 'service_tier')) return;
  if (model && tool.managesModel)
    throw RetinueError.invalid('model', `must be empty: ${tool.label} chooses its model in its own configuration`);
  if (model.startsWith('-')) throw RetinueError.invalid('model', 'must not start with "-"');
  const listed = listedModel(target, model);
  const subject = listed ? `${model} on ${tool.label}` : tool.label;
  assertChoice(
    'thinking_level',
    thinking_level,
    tool.thinkingLevels && (listed && !listed.thinking_levels_unknown ? listed.thinking_levels : tool.thinkingLevels),
    subject,
  );
  assertChoice(
    'service_tier',
    service_tier,
    tool.serviceTiers && (listed?.service_tiers ?? tool.serviceTiers),
    subject,
  );
}

/** Says whether a model must be cleared when its agent moves. Any other id is free text, and stays. */
export function isLeftBehind(model: string, from: Target | undefined, to: Target): boolean {
  const isKnownTo = (target: Target): boolean =>
    Boolean(target.tool.ownModels?.test(model) || listedModel(target, model));
  return (
    to.tool.managesModel === true || (from !== undefined && from.tool !== to.tool && isKnownTo(from) && !isKnownTo(to))
  );
}

/** Null clears, and undefined leaves alone. */
export function serversFor(tool: ToolDescriptor | undefined, config: unknown): McpServers | null | undefined {
  if (config === undefined || config === null) return config;
  if (tool && !tool.managedMcp)
    throw RetinueError.invalid('mcp_config', `cannot be set: ${tool.label} takes no MCP servers from Retinue`);
  return readMcpServers(config, 'mcp_config');
}
