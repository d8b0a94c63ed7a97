import type { FailureReason } from '@retinue/contracts';
import type { ToolDescriptor } from '@retinue/harnesses';
import ms from 'ms';
import type { DaemonSettings } from '../settings.js';

/** A tool that has not opened its session by then is waiting for something, such as a sign-in in a browser. */
const START_MS = 180_000;

/** Every protocol has a working process answer a turn at once, before it asks the model. */
const WARM_ANSWER_MS = 20_000;

const LIMITS: FailureReason[] = ['agent_error.provider_quota_limit', 'agent_error.provider_capacity_or_rate_limit'];

/** Ends a turn that has gone silent, never began, or does nothing but retry a refused request. */
export class Watchdog {
  private silence?: NodeJS.Timeout;
  private retries?: NodeJS.Timeout;
  private starting?: NodeJS.Timeout;
  private answering?: NodeJS.Timeout;
  private isInCall = false;
  private isStopped = false;

  constructor(
    private readonly settings: DaemonSettings,
    private readonly tool: ToolDescriptor,
    private readonly expire: (reason: FailureReason, error: string) => void,
  ) {
    this.arm();
    const error = `The tool opened no session in ${ms(START_MS)}. Run it by hand on that machine: it may want a sign-in.`;
    if (tool.protocol.isLongLived) this.starting = setTimeout(expire, START_MS, 'agent_error.process_failure', error);
  }

  /** For a process that has waited since its last turn, and may have hung meanwhile. */
  expectAnswer(): void {
    const limit = Math.min(WARM_ANSWER_MS, this.settings.agent_idle_watchdog / 2 || Infinity);
    const error = `The tool's waiting process did not answer in ${ms(limit)}.`;
    this.answering = setTimeout(this.expire, limit, 'agent_error.process_failure', error);
  }

  /** A tool that is known to stall keeps printing while it does. */
  heard(): void {
    clearTimeout(this.answering);
    if (!this.tool.stall || this.isInCall) this.silence?.refresh();
  }

  progressed(isInCall: boolean): void {
    for (const timer of [this.starting, this.retries]) clearTimeout(timer);
    this.retries = undefined;
    if (isInCall === this.isInCall) return void this.silence?.refresh();
    this.isInCall = isInCall;
    this.arm();
  }

  retrying(reason: FailureReason, cause: string, patienceMs?: number): void {
    const usual = this.settings.agent_retry_watchdog;
    const limit = patienceMs && LIMITS.includes(reason) ? Math.min(patienceMs, usual || patienceMs) : usual;
    const error = `The model's provider refused the tool's requests for ${ms(limit)} (${cause}).`;
    if (limit > 0 && !this.isStopped) this.retries ??= setTimeout(this.expire, limit, reason, error);
    this.silence?.refresh();
  }

  stop(): void {
    this.isStopped = true;
    for (const timer of [this.silence, this.retries, this.starting, this.answering]) clearTimeout(timer);
    this.silence = undefined;
  }

  /** A tool is allowed a longer silence while one of its calls is open, or if it never shows them. */
  private arm(): void {
    const { agent_idle_watchdog, agent_tool_watchdog } = this.settings;
    const { stall, protocol } = this.tool;
    const allowed = this.isInCall || protocol.isSilent ? agent_tool_watchdog : agent_idle_watchdog;
    const stalls = stall && !this.isInCall && stall.afterMs < allowed;
    const limit = stalls ? stall.afterMs : allowed;
    const error = `The tool was silent for ${ms(limit)}${this.isInCall ? ' during a tool call' : ''}, and was stopped.`;
    clearTimeout(this.silence);
    if (limit > 0 && !this.isStopped)
      this.silence = setTimeout(this.expire, limit, stalls ? stall.reason : 'idle_watchdog', error);
    else this.silence = undefined;
  }
}
