import { isDeepStrictEqual } from 'node:util';
import { RetinueError, type AgentAccess, type UpdateAgent } from '@retinue/contracts';
import { reservedArgumentIn, type ToolDescriptor } from '@retinue/harnesses';

/** What a revision holds: an agent's settings, without its secrets and its Access. */
export const DEFAULT_SETTINGS = {
  name: '',
  runtime_id: '',
  description: '',
  instructions: '',
  model: '',
  thinking_level: '',
  custom_args: [] as string[],
  max_concurrent_tasks: 6,
};

export type Settings = typeof DEFAULT_SETTINGS;
const SETTING_NAMES = Object.keys(DEFAULT_SETTINGS) as (keyof Settings)[];

export const withChanges = (base: Settings, changes: Partial<Settings> = {}): Settings =>
  Object.fromEntries(SETTING_NAMES.map((name) => [name, changes[name] ?? base[name]])) as Settings;

export const changedSettings = (before: Settings, after: Settings): (keyof Settings)[] =>
  SETTING_NAMES.filter((name) => !isDeepStrictEqual(before[name], after[name]));

/** Going through upper case folds what lower-casing alone misses, such as "ß" and "SS". */
export const nameKey = (name: string): string =>
  name.trim().normalize('NFD').toLowerCase().toUpperCase().toLowerCase().normalize('NFC');

export function assertSuitsTool(tool: ToolDescriptor, { custom_args, thinking_level, model }: Settings): void {
  const reserved = reservedArgumentIn(tool, custom_args);
  if (reserved)
    throw RetinueError.invalid('custom_args', `holds ${reserved}, which Retinue reserves for running ${tool.label}`);
  if (model.startsWith('-')) throw RetinueError.invalid('model', 'must not start with "-"');
  if (thinking_level && !tool.thinkingLevels.includes(thinking_level)) {
    throw RetinueError.invalid(
      'thinking_level',
      `must be empty or one of ${tool.thinkingLevels.join(', ')} for ${tool.label}`,
    );
  }
}

/** Returns nothing when the request leaves Access alone. */
export function requestedAccess(
  input: Pick<UpdateAgent, 'permission_mode' | 'invocation_targets'>,
): AgentAccess | undefined {
  const { permission_mode, invocation_targets } = input;
  if (!permission_mode && !invocation_targets) return undefined;
  const targets = invocation_targets ?? [];
  if (permission_mode === 'public_to' && targets.length === 0) {
    throw RetinueError.invalid(
      'invocation_targets',
      'must name the workspace or a member when permission_mode is public_to',
    );
  }
  if (permission_mode !== 'public_to' && targets.length > 0) {
    throw RetinueError.invalid('permission_mode', 'must be public_to when invocation_targets are given');
  }
  if (targets.some(({ target_type }) => target_type === 'workspace')) return { everyone: true, member_ids: [] };
  const memberIds = targets.map(({ target_id }) => {
    if (!target_id) throw RetinueError.invalid('invocation_targets', 'must give each member a target_id');
    return target_id;
  });
  return { everyone: false, member_ids: [...new Set(memberIds)] };
}
