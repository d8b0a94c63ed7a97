import { createInterface, type Interface, type Key } from 'node:readline';
import { NetworkError, RetinueError } from '@retinue/client';
import { notice, printable } from './output.js';

export interface Dialogue {
  /** Sends a message and shows its answer. */
  send(text: string): Promise<void>;
  /** Stops the answer. Returns the messages that were not begun on. */
  stop(): Promise<string[]>;
  /** By name, without the slash. One that returns `false` ends the dialogue; text that it returns fills the composer. */
  commands?: Record<string, (argument: string) => Promise<false | string | void> | string>;
}

/** Has the terminal mark what is pasted, and continues each line of it, so that a paste sends nothing by itself. */
function keepPastesWhole(terminal: Interface): void {
  process.stderr.write('\x1b[?2004h');
  process.once('exit', () => process.stderr.write('\x1b[?2004l'));
  let isPasting = false;
  let lastKey: string | undefined;
  process.stdin.prependListener('keypress', (_text: unknown, { name }: Key) => {
    if (name === 'paste-start' || name === 'paste-end') isPasting = name === 'paste-start';
    if (isPasting && (name === 'return' || (name === 'enter' && lastKey !== 'return'))) {
      terminal.write(null, { name: 'end' });
      terminal.write('\\');
    }
    lastKey = name;
  });
}

/**
 * A conversation at a terminal, or with a message to each line of a pipe. A line that ends in a backslash goes on
 * in the next. Ctrl-C stops an answer, and otherwise leaves.
 */
export async function converse(dialogue: Dialogue): Promise<void> {
  const { isTTY } = process.stdin;
  const terminal = createInterface({
    input: process.stdin,
    output: isTTY ? process.stderr : undefined,
    terminal: isTTY,
    prompt: '> ',
  });
  if (isTTY && process.stderr.isTTY) keepPastesWhole(terminal);
  const commands = new Map(Object.entries(dialogue.commands ?? {}));
  let isAnswering = false;
  let isClosed = false;
  let stopping: Promise<string[]> | undefined;
  terminal.on('close', () => (isClosed = true));
  terminal.on('SIGINT', () => {
    if (!isAnswering || stopping) process.exit(130);
    stopping = dialogue.stop().catch((error: Error) => (notice(`Error: ${error.message}`), []));
  });

  /** Returns what the composer should hold next. */
  async function take(text: string): Promise<string | false | void> {
    const [, name = '', argument = ''] = /^\/(\w+)(?:\s+([^]*))?$/.exec(text.trim()) ?? [];
    if (name === 'exit' || name === 'quit') return false;
    try {
      if (commands.has(name)) return await commands.get(name)!(argument);
      isAnswering = true;
      await dialogue.send(text);
      return (await stopping)?.join('\n\n');
    } catch (error) {
      if (!isTTY || !(error instanceof RetinueError || error instanceof NetworkError)) throw error;
      notice(`Error: ${error.message}`);
      return text;
    } finally {
      isAnswering = false;
      stopping = undefined;
    }
  }

  let lines: string[] = [];
  terminal.prompt();
  for await (const line of terminal) {
    if (line.endsWith('\\')) {
      lines.push(line.slice(0, -1));
      continue;
    }
    const text = [...lines, line].join('\n');
    lines = [];
    const next = text.trim() ? await take(text) : undefined;
    if (next === false) break;
    if (!isTTY || isClosed) continue;
    terminal.prompt();
    if (next) terminal.write(printable(next).replaceAll('\n', '\\\n'));
  }
  terminal.close();
}
