/** What the stand-in tool can be told to do. Its prompt is a list of these, as JSON. */
export type Step =
  | { say: string }
  /** Each piece is printed as a delta of its own. */
  | { stream: string[] }
  /** Announces a tool call. Without an `output` it stays open. */
  | { call: string; input?: object; output?: string }
  /** Runs a shell command as a tool call, and reports what it printed. */
  | { shell: string }
  /** Says what it was given, as JSON. */
  | { show: 'env' | 'args' | 'instructions' | 'mcp' | 'prompt' }
  /** Prints these bytes as they are, in order, with `fill` repeated `times` in between. */
  | { raw: string; encoding?: 'base64'; fill?: string; times?: number; after?: string }
  /** Gives SHA-256 digests of its prompt, its instructions and this variable, which may be too long to show. */
  | { digest: string }
  /** Prints this variable's value a character at a time, in a tool's input and on stderr, and then crashes. */
  | { leak: string }
  /** Reports a model call that used this many input tokens. */
  | { spend: number }
  /** Takes these steps only if it was started with this model. */
  | { onModel: string; steps: Step[] }
  /** Takes these steps only in a session that has had a turn before. */
  | { onResume: Step[] }
  | { stderr: string }
  | { touch: string }
  /** Waits until this file exists. With `chatter`, it keeps printing meanwhile. */
  | { gate: string; chatter?: boolean }
  /** Starts a process that ignores SIGTERM and keeps the tool's output open. Its arguments hold this marker. */
  | { helper: string; detached?: boolean }
  | { ignoreSigterm: true }
  | { result: string; is_error?: boolean; api_error_status?: number; usage?: object | null; modelUsage?: object }
  /** Waits for another turn after this one, where it would exit. With `STAND_IN_STAYS` set, it always does. */
  | { stay: true }
  | { exit: number }
  | { hang: true };

/** A line of the journal, which stand-ins write themselves, apart from anything that Retinue reports. */
export interface JournalEntry {
  event: 'start' | 'end';
  task_id: string;
  agent_id: string;
}

export const JOURNAL_VARIABLE = 'STAND_IN_JOURNAL';
