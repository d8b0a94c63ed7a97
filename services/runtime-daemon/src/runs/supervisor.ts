import type { Ended, FailureReason, MessageBody, Usage } from '@retinue/contracts';
import {
  classifyFailure,
  failureInAnswer,
  refusesArgument,
  schedulesWork,
  Turn,
  type Outcome,
  type RunEvent,
} from '@retinue/harnesses';
import type { Exit } from '../processes/tool-process.js';
import type { LiveTool } from '../sessions/live-tool.js';
import type { DaemonSettings } from '../settings.js';
import type { Transcript } from './transcript.js';
import { Watchdog } from './watchdog.js';

const STDERR_TAIL_LENGTH = 2_048;

export type Ending = Omit<Ended, 'usage'> & { resumeRefused?: boolean };

export const failure = (failure_reason: FailureReason, error: string): Ending => ({
  status: 'failed',
  failure_reason,
  error,
});

export interface Supervision {
  live: LiveTool;
  prompt: string;
  /** After a turn that completes, the process is left alive. */
  keepsWarm: boolean;
  settings: DaemonSettings;
  transcript: Transcript;
  /** How long a rate limit is waited out, if less than usual. */
  patienceMs?: number;
  onSession: (id: string) => void;
  onMessage: (type: MessageBody['type']) => void;
  /** With all of this turn's so far. */
  onUsage: (usage: Usage[]) => void;
  /** Resolves if the run is to end early, with how. */
  interrupted: Promise<Ending>;
}

export interface Supervised {
  ending: Ending;
  usage: Usage[];
  /** How far the tool got: nowhere, to an open session, to saying something, or to a tool call. */
  reached: 'nothing' | 'session' | 'message' | 'call';
  /** The process is alive, and has nothing of this turn still running. */
  isWarm: boolean;
}

/** The one supervisor: takes any tool through one turn to an ending, and leaves nothing running but a warm process. */
export class Supervisor {
  private readonly turn: Turn;
  private readonly watchdog: Watchdog;
  private readonly openCalls = new Map<string, string | undefined>();
  private reached: Supervised['reached'] = 'nothing';
  /** What a waiting process did by itself would belong to no run. */
  private hasScheduledWork = false;
  private hasActed = false;
  private outcome?: Outcome;
  /** Resolves when the tool has given its result, or must be stopped without one. */
  private readonly decided: Promise<Ending | 'reported'>;
  private decide!: (ending: Ending | 'reported') => void;

  constructor(private readonly job: Supervision) {
    const { live, prompt, settings, transcript } = job;
    this.decided = new Promise((resolve) => (this.decide = resolve));
    this.turn = new Turn(prompt, (event) => live.guarded(() => this.onEvent(event)));
    this.watchdog = new Watchdog(settings, live.order.tool.descriptor, (reason, error) =>
      this.decide(failure(reason, error)),
    );
    live.listener = {
      heard: () => this.watchdog.heard(),
      dropped: (bytes) =>
        transcript.add({
          type: 'error',
          content: `A line of ${bytes} bytes from the tool was too long to read, and was cut.`,
          truncated: true,
        }),
      // A fault while handling output ends this run and no other.
      faulted: ({ message }) => {
        this.turn.isOver = true;
        this.decide(failure('agent_error.unknown', `The daemon could not record the run: ${message}`));
      },
    };
  }

  async run(): Promise<Supervised> {
    const { live, interrupted, keepsWarm, settings, transcript } = this.job;
    live.process.forgetStderr();
    if (live.sessionId) this.watchdog.expectAnswer();
    live.guarded(() => live.driver.start(this.turn));
    void live.servers.ping((name, why) => this.turn.lacksServer(name, why));
    const first = await Promise.race([this.decided, interrupted, live.process.exited.then(() => 'exited' as const)]);
    this.watchdog.stop();

    const isWarm = first === 'reported' && keepsWarm && this.outcome?.status === 'completed' && (await this.tidy());
    if (!isWarm)
      await live
        .stop(settings.daemon_stop_grace, typeof first !== 'string')
        .catch(({ message }: Error) => transcript.add({ type: 'error', content: `Cleaning up failed: ${message}` }));
    live.listener = undefined;
    this.turn.isOver = true;
    const { breach } = live.process;
    if (breach && first === 'exited')
      this.outcome = { status: 'failed', failure_reason: breach.reason, error: breach.message };
    const ending = typeof first === 'string' ? (this.outcome ?? this.judge(await live.process.exited)) : first;
    return { ending, usage: this.turn.usage, reached: this.reached, isWarm };
  }

  /** Readies the process to wait, and says whether it can. */
  private async tidy(): Promise<boolean> {
    const { process, leftovers, servers, sandbox, sessionId } = this.job.live;
    if (!sessionId || this.hasScheduledWork || process.isCrowded) return false;
    // The next turn's process tries them again, and says again which it lacks.
    if (this.turn.lackedServers.size > 0 || servers.stopped().length > 0) return false;
    try {
      if (this.reached === 'call') await leftovers.kill();
      await sandbox.rest();
      return !process.hasExited;
    } catch {
      return false;
    }
  }

  private onEvent(event: RunEvent): void {
    const { live, transcript } = this.job;
    // The tool may have refreshed its sign-in since the last event.
    transcript.hide(live.sandbox.secrets);
    if (event.type === 'session') {
      if (this.job.keepsWarm) live.leftovers.noteOwn();
      if (this.reached === 'nothing') this.reached = 'session';
      this.watchdog.progressed(this.openCalls.size > 0);
      return this.job.onSession((live.sessionId = event.id));
    }
    if (event.type === 'usage') return this.job.onUsage(this.turn.usage);
    if (event.type === 'retry') {
      this.watchdog.retrying(event.reason, event.cause, this.job.patienceMs);
      return void transcript.add({
        type: 'error',
        content: `The model request failed (${event.cause}). The tool is trying again.`,
      });
    }
    if (event.type === 'outcome') {
      this.outcome = event.outcome.status === 'completed' ? this.believe(event.outcome.result) : event.outcome;
      return this.decide(event.settled ? 'reported' : this.outcome);
    }
    const { message } = event;
    const { type, call_id = '' } = message;
    // The model has answered, so the tool is no longer waiting for any server.
    if (type !== 'error' && (this.reached === 'nothing' || this.reached === 'session'))
      for (const lack of live.servers.stopped()) this.turn.lacksServer(...lack);
    if (type === 'tool_use') {
      this.openCalls.set(call_id, message.tool);
      this.hasScheduledWork ||= schedulesWork(message.tool ?? '');
    }
    if (type === 'tool_result') {
      message.tool ??= this.openCalls.get(call_id);
      this.openCalls.delete(call_id);
    }
    this.hasActed ||= type === 'tool_use' || (type === 'text' && Boolean(message.content?.trim()));
    if (type !== 'error') {
      this.reached = type === 'tool_use' || this.reached === 'call' ? 'call' : 'message';
      this.watchdog.progressed(this.openCalls.size > 0);
    }
    // Masked first, or a piece of a secret could be repeated as a path.
    const output = transcript.add(message)?.output;
    if (output) live.sandbox.explain(output);
    this.job.onMessage(type);
  }

  /** A tool's word that it has succeeded is not enough. */
  private believe(result: string): Outcome {
    const failure_reason = failureInAnswer(result);
    if (failure_reason) return { status: 'failed', failure_reason, error: result };
    if (result.trim() || this.hasActed) return { status: 'completed', result };
    return {
      status: 'failed',
      failure_reason: 'agent_error.empty_or_unparseable_output',
      error: 'The tool reported success, but gave no answer and showed no tool call.',
      // Where calls do not show, the turn may have made some, and must not be taken again.
      resumeRefused: !this.job.live.order.tool.descriptor.protocol.hidesCalls,
    };
  }

  /** For a tool that ended without a result. Exit code 0 proves nothing. */
  private judge(exit: Exit): Ending {
    if (exit.error) {
      const isMissing = ['ENOENT', 'EACCES', 'ENOEXEC'].includes(exit.error.code ?? '');
      return failure(
        isMissing ? 'agent_error.runtime_missing_executable' : 'agent_error.process_failure',
        `The tool could not be started: ${exit.error.code}.`,
      );
    }
    const whole = this.job.transcript
      .mask(this.job.live.process.stderr)
      .replaceAll(/[^\P{Cc}\n\t]/gu, '')
      .trim();
    const stderr = whole.slice(-STDERR_TAIL_LENGTH);
    const said = stderr && `\n${stderr}`;
    if (exit.code === 0)
      return failure('agent_error.empty_or_unparseable_output', `The tool exited without giving a result.${said}`);
    const how = exit.signal ? `was killed by ${exit.signal}` : `exited with code ${exit.code}`;
    // A tool's whole help may follow the line that names the argument.
    const refusal = whole.split('\n').find(refusesArgument)?.slice(0, STDERR_TAIL_LENGTH);
    if (refusal && this.reached === 'nothing' && this.job.live.order.customArgs.length > 0)
      return failure(
        'agent_error.missing_config',
        `The tool refused its arguments. Correct the agent's custom arguments.\n${refusal}`,
      );
    // A stack trace is full of numbers that look like HTTP statuses, so its frames are not read.
    const reason = classifyFailure(stderr.replaceAll(/^\s+at .*$|:\d+/gm, '')) ?? 'agent_error.process_failure';
    return failure(reason, `The tool ${how}.${said}`);
  }
}
