import { randomUUID } from 'node:crypto';
import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from '../paths.js';
import type { JournalEntry, Step } from './steps.js';

export type { Step };

/** A prompt for the stand-in tool. */
export const script = (...steps: Step[]): string => JSON.stringify(steps);

export interface Gate {
  gate: string;
  open(): void;
}

/** A directory that tests and stand-ins share, which every test machine allows its runs and any user can reach. */
export class StandIns {
  readonly tool: string;
  readonly mcpServer: string;
  readonly journalPath: string;

  constructor(readonly directory: string) {
    mkdirSync(directory);
    chmodSync(directory, 0o777);
    this.tool = join(directory, 'tool.mjs');
    this.mcpServer = join(directory, 'mcp-server.mjs');
    this.journalPath = join(directory, 'journal');
    writeFileSync(this.tool, `#!${process.execPath}\n${readFileSync(cached('stand-ins', 'tool.js'), 'utf8')}`);
    copyFileSync(cached('stand-ins', 'mcp-server.js'), this.mcpServer);
    writeFileSync(this.journalPath, '');
    for (const path of [this.tool, this.mcpServer, this.journalPath]) chmodSync(path, 0o777);
  }

  /** An MCP server whose one tool, `word`, answers with this. */
  readonly wordServer = (word: string) => ({ command: 'node', args: [this.mcpServer], env: { WORD: word } });

  /** A step that holds a run until the test opens it. */
  gate(): Gate {
    const gate = join(this.directory, randomUUID());
    return { gate, open: () => writeFileSync(gate, '') };
  }

  /** A step by which a run shows that it got this far, even when it cannot report. */
  milestone(): { touch: string; isReached(): boolean } {
    const touch = join(this.directory, randomUUID());
    return { touch, isReached: () => existsSync(touch) };
  }

  journal(tasks: { id: string }[]): JournalEntry[] {
    const ids = new Set(tasks.map(({ id }) => id));
    const lines = readFileSync(this.journalPath, 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line) as JournalEntry).filter(({ task_id }) => ids.has(task_id));
  }

  /** The ids of these tasks in the order that their tools started, once for each start. */
  starts(tasks: { id: string }[]): string[] {
    return this.journal(tasks).flatMap(({ event, task_id }) => (event === 'start' ? [task_id] : []));
  }

  mostAtOnce(tasks: { id: string }[]): number {
    let running = 0;
    return Math.max(0, ...this.journal(tasks).map(({ event }) => (running += event === 'start' ? 1 : -1)));
  }
}

/** The live processes whose arguments hold this text. Linux only. */
export const processesNamed = (marker: string): number[] =>
  readdirSync('/proc')
    .map(Number)
    .filter((pid) => {
      try {
        return pid > 0 && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(marker);
      } catch {
        return false;
      }
    });
