import type { Ended, FailureReason, Usage } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { classifyFailure, type Driver, type Outcome, type RunEvent, type TurnDriver } from '@retinue/harnesses';
import ms from 'ms';
import type { Spawnable } from '../machine/isolation.js';
import type { DaemonSettings } from '../settings.js';
import { JsonLines } from './json-lines.js';
import { ToolProcess, type Exit } from './tool-process.js';
import type { Transcript } from './transcript.js';

/** How long a tool that has given its result may take to exit by itself. */
const EXIT_GRACE_MS = 2_000;
const STDERR_TAIL_LENGTH = 2_048;

export type Ending = Omit<Ended, 'usage'> & { resumeRefused?: boolean };

export const failure = (failure_reason: FailureReason, error: string): Ending => ({
  status: 'failed',
  failure_reason,
  error,
});

export interface Supervision {
  taskId: string;
  spawnable: Spawnable;
  driver: Driver;
  prompt: string;
  resumes: string | null;
  settings: DaemonSettings;
  transcript: Transcript;
  onStarted: () => void;
  onSession: (id: string) => void;
  /** Resolves if the run is to end early, with how. */
  interrupted: Promise<Ending>;
}

/** The one supervisor: takes any tool from its start to an ending, and leaves no process behind. */
export class Supervisor {
  private readonly tool: ToolProcess;
  private readonly lines: JsonLines;
  private turn?: TurnDriver;
  private readonly openCalls = new Map<string, string | undefined>();
  private watchdog?: NodeJS.Timeout;
  private outcome?: Outcome;
  /** Resolves when the tool has given its result, or must be stopped without one. */
  private readonly decided: Promise<Ending | 'reported'>;
  private decide!: (ending: Ending | 'reported') => void;

  constructor(private readonly job: Supervision) {
    this.decided = new Promise((resolve) => (this.decide = resolve));
    this.lines = new JsonLines({
      object: (line) => this.outcome ?? this.turn?.receive(line),
      dropped: (bytes) =>
        job.transcript.add({
          type: 'error',
          content: `A line of ${bytes} bytes from the tool was too long to read, and was cut.`,
          truncated: true,
        }),
    });
    this.tool = new ToolProcess(job.spawnable, job.taskId, (chunk) => {
      this.guarded(() => this.lines.push(chunk));
      this.watchdog?.refresh();
    });
  }

  async run(): Promise<{ ending: Ending; usage: Usage[] }> {
    const { tool, job } = this;
    this.guarded(() => {
      const send = (message: object): void => tool.send(`${JSON.stringify(message)}\n`);
      this.turn = job.driver.startTurn({
        prompt: job.prompt,
        resumes: job.resumes,
        send,
        emit: (event) => this.onEvent(event),
      });
      job.onStarted();
    });
    this.armWatchdog();

    const first = await Promise.race([this.decided, job.interrupted, tool.exited.then(() => 'exited' as const)]);
    tool.closeInput();
    const exitedByItself =
      first === 'exited' ||
      (first === 'reported' &&
        (await Promise.race([settlesWithin(tool.exited, EXIT_GRACE_MS), job.interrupted.then(() => false)])));
    await tool.stop(job.settings.daemon_stop_grace);
    this.guarded(() => this.lines.endLine());
    clearTimeout(this.watchdog);

    const ending = typeof first === 'string' ? this.judge(exitedByItself ? await tool.exited : undefined) : first;
    return { ending, usage: this.turn?.usage() ?? [] };
  }

  /** A fault while handling output, such as a full disk, ends this run and no other. */
  private guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.outcome = {
        status: 'failed',
        failure_reason: 'agent_error.unknown',
        error: `The daemon could not record the run: ${(error as Error).message}`,
      };
      this.decide(this.outcome);
    }
  }

  private onEvent(event: RunEvent): void {
    if (event.type === 'session') return this.job.onSession(event.id);
    if (event.type === 'outcome') {
      this.outcome = event.outcome;
      return this.decide(event.settled ? 'reported' : event.outcome);
    }
    const { message } = event;
    const { type, call_id = '' } = message;
    if (type === 'tool_use') this.openCalls.set(call_id, message.tool);
    if (type === 'tool_result') {
      message.tool ??= this.openCalls.get(call_id);
      this.openCalls.delete(call_id);
    }
    if (type === 'tool_use' || type === 'tool_result') this.armWatchdog();
    this.job.transcript.add(message);
  }

  /** A tool is allowed a longer silence while one of its calls is open. */
  private armWatchdog(): void {
    const { agent_idle_watchdog, agent_tool_watchdog } = this.job.settings;
    const inCall = this.openCalls.size > 0;
    const limit = inCall ? agent_tool_watchdog : agent_idle_watchdog;
    const expire = (): void =>
      this.decide(
        failure(
          'idle_watchdog',
          `The tool was silent for ${ms(limit)}${inCall ? ' during a tool call' : ''}, and was stopped.`,
        ),
      );
    clearTimeout(this.watchdog);
    this.watchdog = limit > 0 ? setTimeout(expire, limit) : undefined;
  }

  /** Exit code 0 proves nothing without a result. Being stopped after a result, so with no `exit`, is no failure. */
  private judge(exit: Exit | undefined): Ending {
    const { outcome } = this;
    if (outcome && (outcome.status === 'failed' || !exit || exit.code === 0)) return outcome;
    if (exit?.error) {
      const isMissing = ['ENOENT', 'EACCES', 'ENOEXEC'].includes(exit.error.code ?? '');
      return failure(
        isMissing ? 'agent_error.runtime_missing_executable' : 'agent_error.process_failure',
        `The tool could not be started: ${exit.error.code}.`,
      );
    }
    const stderr = this.job.transcript
      .mask(this.tool.stderr)
      .replaceAll(/[^\P{Cc}\n\t]/gu, '')
      .trim()
      .slice(-STDERR_TAIL_LENGTH);
    const said = stderr && `\n${stderr}`;
    if (exit?.code === 0)
      return failure('agent_error.empty_or_unparseable_output', `The tool exited without giving a result.${said}`);
    const how = exit?.signal ? `was killed by ${exit.signal}` : `exited with code ${exit?.code}`;
    // A stack trace is full of numbers that look like HTTP statuses, so its frames are not read.
    const reason = classifyFailure(stderr.replaceAll(/^\s+at .*$|:\d+/gm, '')) ?? 'agent_error.process_failure';
    return failure(reason, `The tool ${how}.${said}`);
  }
}
