import { until } from '@retinue/flow';
import { record, type Launching } from '@retinue/harnesses';
import { commandLineOf, inspect, signal, type ListedProcess } from '@retinue/processes';
import type { ToolProcess } from './tool-process.js';

const identity = ({ pid, parent, startedAt }: ListedProcess): string => `${pid} ${parent} ${startedAt}`;

/** A launcher such as npx rewrites a command line, but keeps the word that names what it runs. */
function tellingWord(server: unknown): string | undefined {
  const { command, args } = record(server);
  const words = [command, args].flat().filter((word): word is string => typeof word === 'string');
  return words.findLast((word, index) => index === 0 || (word.length > 3 && !word.startsWith('-')));
}

/** Tells a tool's own processes, and its MCP servers, from those that a turn's commands left running. */
export class Leftovers {
  private own?: Set<string>;
  private readonly serverWords: string[];

  constructor(
    private readonly process: ToolProcess,
    mcp: Launching['mcp'],
    private readonly keptShell?: RegExp,
  ) {
    this.serverWords = Object.values({ ...mcp?.own, ...mcp?.given }).flatMap((server) => tellingWord(server) ?? []);
  }

  /** To be called once the session is open, and before the model can have asked for any command. */
  noteOwn(): void {
    this.own ??= new Set(this.process.members().map(identity));
  }

  async kill(): Promise<void> {
    await until('what the turn left running to end', () => {
      const left = this.find();
      for (const { pid } of left) signal(pid, 'SIGKILL');
      return left.every(({ pid }) => !inspect(pid)) && (left.length === 0 || this.find().length === 0);
    });
  }

  /** Some tools start a server only when it is first used, so those are also known by their commands. */
  private find(): ListedProcess[] {
    const kept = new Set<number>();
    const servers = new Set<number>();
    const shells = new Set<number>();
    // Parents come before their children.
    return this.process.members().filter((member) => {
      const { pid, parent } = member;
      const isToolsChild = kept.has(parent) && parent !== this.process.namespaceLeader && !shells.has(parent);
      const isServer = servers.has(parent) || (isToolsChild && this.looksLikeServer(member));
      if (isServer) servers.add(pid);
      else if (isToolsChild && this.keptShell?.test(commandLineOf(pid))) shells.add(pid);
      if (isServer || shells.has(pid) || this.own?.has(identity(member))) kept.add(pid);
      return !kept.has(pid);
    });
  }

  private looksLikeServer({ pid }: ListedProcess): boolean {
    const commandLine = this.serverWords.length > 0 ? commandLineOf(pid) : '';
    return this.serverWords.some((word) => commandLine.includes(word));
  }
}
