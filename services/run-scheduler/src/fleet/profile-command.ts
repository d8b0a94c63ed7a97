import { RetinueError, type ProfileCommand } from '@retinue/contracts';
import { PROTOCOL_FAMILIES, withoutReservedArguments } from '@retinue/harnesses';

/** A quoted string, an escaped character, a run of white space, or any other single character. */
const PIECE = /'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\([^])|(\s+)|[^]/g;

const invalid = (message: string): RetinueError => RetinueError.invalid('command_name', message);
const needsShell = (character: string): RetinueError =>
  invalid(`must not use ${character}: no shell reads it. Put it in single quotes, or write a script and name that`);

function unquoteDouble(inner: string): string {
  return inner.replaceAll(/\\([$`"\\])|\\[^]|([$`])/g, (piece, escaped?: string, bare?: string) => {
    if (bare) throw needsShell(bare);
    return escaped ?? piece;
  });
}

/** Splits on quotes and escapes as a shell would, and refuses all else that a shell would act on. */
export function splitCommand(command: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (const [piece, single, double, escaped, space] of `${command} `.matchAll(PIECE)) {
    if (space) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    if (/^['"]$/.test(piece)) throw invalid('has a quote that is never closed');
    if (/^[|&;<>()`$]$/.test(piece)) throw needsShell(piece);
    word = (word ?? '') + (single ?? escaped ?? (double === undefined ? piece : unquoteDouble(double)));
  }
  if (word !== undefined) throw invalid('ends with a backslash');
  return words;
}

export function readProfileCommand(family: string, command: string): ProfileCommand {
  const tool = PROTOCOL_FAMILIES.find(({ id }) => id === family);
  if (!tool)
    throw RetinueError.invalid('protocol_family', `must be one of ${PROTOCOL_FAMILIES.map(({ id }) => id).join(', ')}`);
  const [command_name, ...args] = splitCommand(command);
  if (!command_name) throw invalid('must name a program');
  // Such a flag is the tool's, with no value. If the wrapper gives it one, that would be left behind as a prompt.
  const ambiguous = args.find(
    (flag, index) =>
      /^-[^=]*$/.test(flag) &&
      /^[^-]/.test(args[index + 1] ?? '') &&
      withoutReservedArguments(tool, [flag, 'value']).join() === 'value',
  );
  if (ambiguous)
    throw invalid(`has a value after ${ambiguous}, which ${tool.label} reserves. Put it in a script, and name that`);
  return { protocol_family: family, command_name, fixed_args: withoutReservedArguments(tool, args) };
}
