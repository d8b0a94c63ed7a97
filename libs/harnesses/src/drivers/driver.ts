import type { Model } from '@retinue/contracts';
import type { Launching } from '../descriptor.js';
import type { Loose } from '../loose-json.js';
import type { Turn } from './turn.js';

/** A tool's standard input. */
export interface Channel {
  /** Writes one line of JSON. */
  send: (message: object) => void;
  /** Writes this text, and closes the input. */
  end: (text?: string) => void;
}

/** What a tool can say of itself without spending tokens. What it cannot say is left out. */
export interface Inspection {
  /** It has a credential, which its provider may still refuse. */
  isSignedIn?: boolean;
  models?: Model[];
  /** Its list is not the whole of what it takes. Where its provider is known, this matches every name that could work. */
  possibleModels?: RegExp;
  /** Unless these `areAll` that it has loaded, a skill's absence says nothing. */
  skills?: { names: string[]; areAll: boolean };
}

/** Speaks one protocol to one process. It knows nothing of spawning, masking or storage. */
export interface Driver {
  /** The first turn opens the session. Whatever happens, failures included, is told to the turn. */
  start(turn: Turn): void;
  /** One line of the tool's output, parsed. It may have any shape. */
  receive?(line: Loose): void;
  /** For a tool whose output is not lines of JSON. */
  receiveText?(text: string): void;
  receiveStderr?(text: string): void;
  /** The process has ended and its output is read: the last chance to settle the turn. */
  atExit?(code: number | null): void | Promise<void>;
  /** Called before the process is stopped, in a turn or between turns. In a turn, it resolves once all usage is told. It is not waited for long. */
  close?(): Promise<unknown>;
  /** Asks the tool for its models, which spends no tokens. */
  models?(): Promise<Model[]>;
  /** For a tool that can say more than its models. */
  inspect?(): Promise<Inspection>;
}

export interface Protocol {
  name: string;
  /** One process takes turn after turn, so it can be kept warm. */
  isLongLived: boolean;
  /** The tool prints nothing until it has finished, so silence says nothing about it. */
  isSilent?: true;
  /** At each turn it names the MCP servers that it lacks, and it restarts one that stops, so the daemon need not look. */
  listsServers?: true;
  /** Its tool calls do not show in its output. */
  hidesCalls?: true;
  connect: (channel: Channel, run: Launching) => Driver | Promise<Driver>;
}
