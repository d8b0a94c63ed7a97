import { isVariableName } from '@retinue/contracts/names';

export const shellQuoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** Where `sh` is bash, these are read-only unless it finds them in its environment. */
export const SHELL_ENV = { UID: '', EUID: '' };

/** The shell has the script as its input, so the command's own is this descriptor. */
export const INPUT_DESCRIPTOR = 4;

/** For `sh -s`, which then becomes the command. The braces keep a script that was cut short from running at all. */
export function scriptFor(command: string[], env: Record<string, string>): string {
  const variables = Object.entries(env).filter(([name]) => isVariableName(name));
  return `{
unset LD_LIBRARY_PATH ${Object.keys(SHELL_ENV).join(' ')}
${variables.map(([name, value]) => `command export ${name}=${shellQuoted(value)}`).join('\n')}
exec ${command.map(shellQuoted).join(' ')} <&${INPUT_DESCRIPTOR} ${INPUT_DESCRIPTOR}<&-
}
`;
}
