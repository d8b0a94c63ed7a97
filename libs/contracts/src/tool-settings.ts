/** The settings of an agent that reach its machine as they are, with their defaults. Each is a column of `agents`. */
export const DEFAULT_TOOL_SETTINGS = {
  instructions: '',
  model: '',
  thinking_level: '',
  service_tier: '',
  custom_args: [] as string[],
  disabled_runtime_skills: [] as string[],
};

export type ToolSettings = typeof DEFAULT_TOOL_SETTINGS;

const TOOL_SETTING_NAMES = Object.keys(DEFAULT_TOOL_SETTINGS) as (keyof ToolSettings)[];

export const toolSettingsOf = (agent: ToolSettings): ToolSettings =>
  Object.fromEntries(TOOL_SETTING_NAMES.map((name) => [name, agent[name]])) as ToolSettings;
