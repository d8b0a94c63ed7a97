import type { ToolDescriptor } from './descriptor.js';

/** The first reserved flag among the arguments, whether written `--flag`, `--flag=value`, `-f` or `-fvalue`. */
export function reservedArgumentIn(tool: ToolDescriptor, args: string[]): string | undefined {
  // After `--`, the launcher's own flags would be read as text.
  const reserved = new Set(['--', ...Object.values(tool.flags), ...tool.alsoReserved]);
  return args
    .map((arg) => (/^-[^-]/.test(arg) ? arg.slice(0, 2) : arg.split('=')[0]!))
    .find((flag) => reserved.has(flag));
}

export interface Launch {
  model: string;
  thinkingLevel: string;
  sessionId: string | null;
  customArgs: string[];
  instructionsFile: string | undefined;
  mcpFile: string | undefined;
  /** The installed version's `--help`. */
  help: string;
}

/** A blank setting passes nothing, so that the tool's own default applies. */
export function launchArguments(tool: ToolDescriptor, launch: Launch): string[] {
  const { flags } = tool;
  const option = (flag: string, value: string | null | undefined): string[] => (value ? [flag, value] : []);
  return [
    ...tool.fixedArgs,
    ...(tool.argsIfOffered ?? []).filter(([flag]) => launch.help.includes(flag!)).flat(),
    ...(launch.mcpFile ? [flags.mcpFile, launch.mcpFile, ...(tool.mcpArgs ?? [])] : []),
    ...option(flags.model, launch.model),
    ...option(flags.thinkingLevel, launch.thinkingLevel),
    ...option(flags.resume, launch.sessionId),
    ...option(flags.instructionsFile, launch.instructionsFile),
    ...launch.customArgs,
  ];
}
