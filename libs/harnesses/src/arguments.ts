import type { Launcher } from './descriptor.js';

export interface Launch {
  model?: string;
  thinkingLevel?: string;
  sessionId?: string | null;
  customArgs?: string[];
  instructionsFile?: string;
  mcpFile?: string;
  skillsDirectory?: string;
  hiddenSkillsFile?: string;
  /** The installed version's `--help`. */
  help: string;
}

/** A blank setting passes nothing, so that the tool's own default applies. */
export function launchArguments(launcher: Launcher, launch: Launch): string[] {
  const { flags } = launcher;
  const option = (flag: string | undefined, value: string | null | undefined): string[] =>
    flag && value ? [flag, value] : [];
  return [
    // Before the fixed ones, since it may take a list and would swallow a bare custom argument.
    ...option(flags.skillsDirectory, launch.skillsDirectory),
    ...launcher.fixedArgs,
    ...(launcher.argsIfOffered ?? []).filter(([flag]) => launch.help.includes(flag!)).flat(),
    ...(launch.mcpFile ? [flags.mcpFile, launch.mcpFile, ...(launcher.mcpArgs ?? [])] : []),
    ...option(flags.model, launch.model),
    ...option(flags.thinkingLevel, launch.thinkingLevel),
    ...option(flags.resume, launch.sessionId),
    ...option(flags.instructionsFile, launch.instructionsFile),
    ...option(launcher.hideSkills?.flag, launch.hiddenSkillsFile),
    ...(launch.customArgs ?? []),
  ];
}
