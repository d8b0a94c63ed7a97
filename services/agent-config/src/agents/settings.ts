import { isDeepStrictEqual } from 'node:util';
import {
  RetinueError,
  type AgentBudget,
  type AgentSettings,
  type ConversationStarter,
  type FallbackRuntime,
  type Network,
} from '@retinue/contracts';
import type { SkillBinding } from './agent.entity.js';

/** A revision holds these settings of an agent, without its secrets and its Access. */
export const DEFAULT_SETTINGS = {
  name: '',
  description: '',
  instructions: '',
  conversation_starters: [] as ConversationStarter[],
  avatar_url: '',
  runtime_id: null as string | null,
  runtime_config: {},
  model: '',
  thinking_level: '',
  service_tier: '',
  custom_args: [] as string[],
  fallback_runtimes: [] as FallbackRuntime[],
  budget: {} as AgentBudget,
  max_concurrent_tasks: 6,
  skills: [] as SkillBinding[],
  disabled_runtime_skills: [] as string[],
  inherit_runtime_mcp: true,
  network: 'internet' as Network,
  allowed_hosts: [] as string[],
};

export type Settings = typeof DEFAULT_SETTINGS;
export type Changes = Partial<Settings> & Pick<AgentSettings, 'skill_ids'>;

const SETTING_NAMES = Object.keys(DEFAULT_SETTINGS) as (keyof Settings)[];
const ONE_EMOJI = new RegExp('^emoji:(?:\\p{RGI_Emoji}|\\p{Extended_Pictographic})$', 'v');

export const isSetting = (name: string): boolean => name in DEFAULT_SETTINGS;

/** Returns plain data, whatever classes the request was parsed into. A skill that stays bound keeps its switch. */
export function withChanges(base: Settings, changes: Changes = {}): Settings {
  const settings = JSON.parse(
    JSON.stringify(Object.fromEntries(SETTING_NAMES.map((name) => [name, changes[name] ?? base[name]]))),
  ) as Settings;
  settings.allowed_hosts = [...new Set(settings.allowed_hosts)];
  if (!changes.skill_ids) return settings;
  const skills = [...new Set(changes.skill_ids)].map(
    (id) => base.skills.find((bound) => bound.id === id) ?? { id, enabled: true },
  );
  return { ...settings, skills };
}

export const changedSettings = (before: Settings, after: Settings): (keyof Settings)[] =>
  SETTING_NAMES.filter((name) => !isDeepStrictEqual(before[name], after[name]));

export const isEmojiAvatar = (url: string): boolean => ONE_EMOJI.test(url);

/** An image's address is never taken from a request, though sending back the current one changes nothing. */
export function assertAvatar(requested: string | undefined, current: string): void {
  if (requested !== undefined && (requested !== current || !current) && !isEmojiAvatar(requested)) {
    throw RetinueError.invalid('avatar_url', 'must be "emoji:" and one emoji. An image is uploaded instead');
  }
}

const AVATARS = [...'🦊🦉🐙🦫🐝🐢🦋🐳🦜🦔🐼🦒🌵🍄🌻🧭🔭🚀🛸🎯🧩🪁🎨💡'];

export const randomAvatar = (): string => `emoji:${AVATARS[Math.floor(Math.random() * AVATARS.length)]}`;
