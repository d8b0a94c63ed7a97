import { createReadStream, existsSync, realpathSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { readNumber, type NumberKind } from '@retinue/contracts/numbers';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { printable } from './output.js';

/** The most that the server takes in one request. */
const MAX_INPUT_BYTES = 8 * 1024 * 1024;

export type Options = Record<string, unknown>;

/** Adds `--name <value>`, `--name-stdin` and `--name-file <path>`. */
export function threeWay(command: Command, name: string, description: string): Command {
  return command
    .option(`--${name} <value>`, description)
    .option(`--${name}-stdin`, 'the same, from standard input')
    .option(`--${name}-file <path>`, 'the same, from a file');
}

/** Stops reading at the limit, so that an endless input is refused quickly. */
async function readBytes(source: AsyncIterable<Buffer>, what: string, maxBytes = MAX_INPUT_BYTES): Promise<Buffer> {
  // A second reader would get nothing, and take that for a wish to clear its field.
  if (source === process.stdin && process.stdin.readableEnded)
    throw new Error('Only one option can read standard input.');
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of source) {
      if ((size += chunk.length) > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new Error(
      `${what} cannot be read: ${getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? 'its path is not valid'}.`,
    );
  }
  if (size > maxBytes) throw new Error(`${what} is larger than ${maxBytes / 2 ** 20} MiB.`);
  return Buffer.concat(chunks);
}

export const readFileBytes = (path: string, maxBytes?: number): Promise<Buffer> =>
  readBytes(createReadStream(path), path, maxBytes);

export async function readText(source: AsyncIterable<Buffer>, what: string): Promise<string> {
  const bytes = await readBytes(source, what);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${what} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** The text given in any of the three ways, if it was. */
export async function readThreeWay(options: Options, name: string): Promise<string | undefined> {
  const key = new Option(`--${name}`).attributeName();
  const [inline, stdin, file] = [options[key], options[`${key}Stdin`], options[`${key}File`]];
  if ([inline, stdin, file].filter((given) => given !== undefined).length > 1) {
    throw new Error(`Give only one of --${name}, --${name}-stdin and --${name}-file.`);
  }
  // Named by its flag, since what was given as a path may be the secret itself.
  if (typeof file === 'string') return readText(createReadStream(file), `The file for --${name}-file`);
  return stdin ? readText(process.stdin, `The input for --${name}-stdin`) : (inline as string | undefined);
}

export const localThreeWay = (command: Command, name: string, description: string): Command =>
  threeWay(command, name, description).option(
    '--allow-external-file',
    'let the file lie outside the current directory',
  );

/** The whole team reads this text, and a path in a shared folder may hold what another run left there. */
export async function readLocalProse(flags: Options, name: string): Promise<string | undefined> {
  const file = flags[`${name}File`];
  if (typeof file === 'string' && !flags.allowExternalFile && existsSync(file)) {
    if (relative(realpathSync('.'), realpathSync(file)).split(sep)[0] === '..')
      throw new Error(
        `The file for --${name}-file lies outside the current directory. Add --allow-external-file if you mean it.`,
      );
  }
  return readThreeWay(flags, name);
}

/** The parser's own error quotes its input, which may be a secret. */
export function parseJson<T>(text: string, flag: string): T {
  if (text.trim() === 'null') throw new Error(`--${flag} cannot be null. To clear it, give [] or {}.`);
  try {
    return JSON.parse(text) as T;
  } catch {
    throw new Error(`--${flag} is not valid JSON.`);
  }
}

/** An empty input is more likely a broken pipe than a wish to clear what is stored. */
export async function readSecretText(options: Options, name: string): Promise<string | undefined> {
  const text = await readThreeWay(options, name);
  if (text?.trim() === '') throw new Error(`--${name} is empty.`);
  return text;
}

export async function readJsonThreeWay<T>(options: Options, name: string): Promise<T | undefined> {
  const text = await readSecretText(options, name);
  return text === undefined ? undefined : parseJson<T>(text, name);
}

const numberFlag =
  (kind: NumberKind, expected: string) =>
  (text: string): number => {
    const value = readNumber(kind, text);
    if (value === undefined) throw new InvalidArgumentError(`It must be ${expected}.`);
    return value;
  };

export const wholeNumber = numberFlag('whole', 'a whole number');
export const tokens = numberFlag('tokens', 'a count of tokens, such as 500000, 500k or 1.5m');
export const dollars = numberFlag('dollars', 'US dollars with no comma, such as 2.50');

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Asks at a terminal without echoing the answer, or else reads standard input. */
export async function askSecret(question: string): Promise<string> {
  if (!process.stdin.isTTY) return (await readText(process.stdin, 'Standard input')).replace(/\r?\n$/, '');
  process.stderr.write(question);
  const silent = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: silent, terminal: true }).on('SIGINT', () =>
    process.exit(130),
  );
  try {
    return await terminal.question('');
  } finally {
    terminal.close();
    process.stderr.write('\n');
  }
}

/** Asks at a terminal. Without one, fails with `otherwise`. */
export async function ask(question: string, otherwise: string): Promise<string> {
  if (!process.stdin.isTTY) throw new Error(otherwise);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return await terminal.question(question);
  } finally {
    terminal.close();
  }
}

export async function confirm(question: string): Promise<void> {
  if (
    !/^y(es)?$/i.test((await ask(`${printable(question)} [y/N] `, 'There is no terminal to ask at. Add --yes.')).trim())
  )
    throw new Error('Nothing was changed.');
}
