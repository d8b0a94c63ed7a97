import type { FailureReason, MessageBody, Model, Usage } from '@retinue/contracts';

export type Outcome =
  | { status: 'completed'; result: string }
  | { status: 'failed'; error: string; failure_reason: FailureReason; resumeRefused?: boolean };

/** All that a driver can say. `outcome` comes last, and a failure arrives as one, never as an exception. */
export type RunEvent =
  | { type: 'session'; id: string }
  | { type: 'message'; message: MessageBody }
  /** `settled` is false when the driver gave up on a tool that is still going, which is then stopped at once. */
  | { type: 'outcome'; outcome: Outcome; settled: boolean };

export interface Turn {
  prompt: string;
  /** The session that the tool was told to resume. */
  resumes: string | null;
  /** Writes one line of JSON to the tool. */
  send: (message: object) => void;
  emit: (event: RunEvent) => void;
}

/** Speaks one protocol for one turn. It knows nothing of processes, masking or storage. */
export interface TurnDriver {
  /** One line of the tool's output, parsed. It may have any shape. */
  receive(line: Record<string, unknown>): void;
  /** This turn's own usage, so far. */
  usage(): Usage[];
}

export interface Driver {
  startTurn: (turn: Turn) => TurnDriver;
  /** Asks the tool for its models, which spends no tokens. Returns the reader of its lines, which gives the list once it comes. */
  askForModels: (send: Turn['send']) => (line: Record<string, unknown>) => Model[] | undefined;
}
