import { words, type ToolDescriptor } from './descriptor.js';

/** `--flag=value` and `-fvalue` are split; anything else is all name. */
function split(arg: string): { name: string; value?: string } {
  const [, name = arg, value] = /^(--[^=]+)=(.*)$/s.exec(arg) ?? /^(-[^-])=?(.+)$/s.exec(arg) ?? [];
  return { name, value };
}

/** If the argument at `index` is reserved: what to call it, and how many items it takes up. */
function reservedAt({ reserved, reservedSettings }: ToolDescriptor, args: string[], index: number) {
  const { name, value } = split(args[index]!);
  const next = args[index + 1];
  const withValue = value === undefined && next !== undefined && !next.startsWith('-') ? 2 : 1;
  if (reservedSettings?.flags.includes(name)) {
    const key = reservedSettings.keys.exec((value ?? next ?? '').replaceAll(/["'\s]/g, ''))?.[0];
    return key ? { name: `${name} ${key}`, length: withValue } : undefined;
  }
  // After `--`, the launcher's own flags would be read as text, and after the other two the tool only prints and exits.
  const entry = ['--', '--help', '--version', ...words(reserved)].find((word) =>
    word.endsWith('*') ? name.startsWith(word.slice(0, -1)) : word.replace(/=$/, '') === name,
  );
  return entry === undefined ? undefined : { name, length: entry.endsWith('=') ? withValue : 1 };
}

/** Names the first reserved argument, without its value. */
export const reservedArgumentIn = (tool: ToolDescriptor, args: string[]): string | undefined =>
  args.map((_, index) => reservedAt(tool, args, index)).find(Boolean)?.name;

/** For a tool whose flags are all known: says what is wrong with the first argument that it would exit at. */
export function problemWithArguments({ accepted, label }: ToolDescriptor, args: string[]): string | undefined {
  if (accepted === undefined) return undefined;
  const flags = words(accepted);
  for (let index = 0; index < args.length; index += 1) {
    const { name, value } = split(args[index]!);
    if (flags.includes(name) && !name.endsWith('=') && value === undefined) continue;
    if (!flags.includes(`${name}=`)) {
      const taken = flags.length > 0 ? `only ${flags.join(', ').replaceAll('=', '')}` : 'none';
      // A word that is no flag may be a secret, and is not repeated.
      const refused = name.startsWith('-') ? name : `a word that belongs to no flag, as argument ${index + 1}`;
      return `holds ${refused}, which ${label} refuses in the mode that Retinue runs it in. It takes ${taken}`;
    }
    if (value === undefined && (args[++index] ?? '-').startsWith('-')) return `holds ${name} without its value`;
  }
  return undefined;
}

/** Drops the reserved arguments, each with its value. */
export function withoutReservedArguments(tool: ToolDescriptor, args: string[]): string[] {
  const kept: string[] = [];
  for (let index = 0; index < args.length;) {
    const found = reservedAt(tool, args, index);
    if (!found) kept.push(args[index]!);
    index += found?.length ?? 1;
  }
  return kept;
}

export const hasFlag = (args: string[], flag: string): boolean => args.some((arg) => split(arg).name === flag);
