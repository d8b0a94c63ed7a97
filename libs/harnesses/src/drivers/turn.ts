import type { FailureReason, JsonObject, MessageBody, Usage } from '@retinue/contracts';
import { classifyFailure } from '../failures.js';
import { Spending } from '../spending.js';

export type Outcome =
  | { status: 'completed'; result: string }
  | { status: 'failed'; error: string; failure_reason: FailureReason; resumeRefused?: boolean };

/** All that a driver can say. `outcome` comes last, and a failure arrives as one, never as an exception. */
export type RunEvent =
  | { type: 'session'; id: string }
  | { type: 'message'; message: MessageBody }
  /** The turn's `usage` has changed. */
  | { type: 'usage' }
  /** The provider refused a request, and the tool is trying again. */
  | { type: 'retry'; cause: string; reason: FailureReason }
  /** `settled` is false when the driver gave up on a tool that is still going, which is then stopped at once. */
  | { type: 'outcome'; outcome: Outcome; settled: boolean };

/** Four counts that do not overlap: `input` leaves out what was read from or written to the cache. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** In US dollars, where the tool says. */
  cost?: number;
}

export type Counts = Required<Omit<Tokens, 'cost'>>;

export interface FailureDetails {
  /** The provider's HTTP status, where the tool gives it. */
  status?: number;
  /** Given when the driver knows better than the error's words. */
  reason?: FailureReason;
  resumeRefused?: boolean;
}

/** By its name, a call that has the tool take turns by itself later. Not every tool lets those be switched off. */
export const schedulesWork = (toolName: string): boolean =>
  /schedul|cron|wakeup|^monitor$/i.test(toolName) && !/^mcp/i.test(toolName);

/** More than a result keeps. */
const MAX_ANSWER_LENGTH = 1024 * 1024;

/** One prompt and what comes of it. Every driver reports through this, so all tools read alike. */
export class Turn {
  isOver = false;
  /** The MCP servers that the tool should have, and has not. */
  readonly lackedServers = new Set<string>();
  private stretch = '';
  private earlierStretch = '';
  private refusedSignIns = 0;
  private spending = new Spending();

  constructor(
    readonly prompt: string,
    private readonly emit: (event: RunEvent) => void,
  ) {}

  /** The text after the last tool call or, if that is blank, the last before it. */
  get answer(): string {
    return this.stretch.trim() ? this.stretch : this.earlierStretch;
  }

  /** This turn's own, so far. */
  get usage(): Usage[] {
    return this.spending.total();
  }

  session(id: string): void {
    if (id) this.tell({ type: 'session', id });
  }

  text(content: string): void {
    if (this.stretch.length < MAX_ANSWER_LENGTH) this.stretch += content;
    if (content) this.say({ type: 'text', content });
  }

  thinking(content: string): void {
    if (content) this.say({ type: 'thinking', content });
  }

  /** Something that the person should know, and that does not end the turn. */
  notice(content: string): void {
    this.say({ type: 'error', content });
  }

  lacksServer(name: string, why: string): void {
    if (this.lackedServers.has(name)) return;
    this.lackedServers.add(name);
    this.notice(`The MCP server "${name}" is not available. ${why}`.trim());
  }

  compacted(): void {
    this.notice('The tool compacted the conversation: a summary now stands for its earlier part.');
  }

  compactionFailed(why: string): void {
    this.notice(`The tool could not compact the conversation. ${why}`.trim());
  }

  /** The tool has made or changed its list of steps. */
  planned(steps: [step: string, status: string][]): void {
    const lines = steps.map(([step, status]) => `- [${status === 'completed' ? 'x' : ' '}] ${step}\n`);
    if (lines.length > 0) this.thinking(`\nPlan:\n${lines.join('')}`);
  }

  /** Text from here on replaces the answer so far, as when a reply that broke off is asked for again. */
  restartAnswer(): void {
    [this.earlierStretch, this.stretch] = [this.answer, ''];
  }

  call(call_id: string, tool: string, input: object): void {
    this.restartAnswer();
    this.say({ type: 'tool_use', tool, call_id, input: input as JsonObject });
  }

  result(call_id: string, output: string, isError: boolean): void {
    this.say({ type: 'tool_result', call_id, output, is_error: isError || undefined });
  }

  spend(model: string, { input, output, cacheRead = 0, cacheWrite = 0, cost }: Tokens): void {
    this.spending.add({
      model,
      input_tokens: Math.max(0, input),
      output_tokens: output,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
      ...(cost !== undefined && { cost_usd: cost }),
    });
    if (input + output + cacheRead + cacheWrite > 0) this.tell({ type: 'usage' });
  }

  /** For a tool whose later figures include its earlier ones. */
  forgetUsage(): void {
    this.spending = new Spending();
  }

  /** One refused sign-in may be mended by a token refresh. After a second in a row, a tool would go on trying for minutes. */
  retrying(cause: string, status = 0, known?: FailureReason): void {
    const reason = known ?? classifyFailure(cause, status) ?? 'agent_error.unknown';
    this.refusedSignIns = reason === 'agent_error.provider_auth_or_access' ? this.refusedSignIns + 1 : 0;
    if (this.refusedSignIns < 2) return this.tell({ type: 'retry', cause, reason });
    const error = `The model's provider refused the tool's sign-in (${cause}).`;
    this.end({ status: 'failed', error, failure_reason: reason }, false);
  }

  complete(result = this.answer): void {
    this.end({ status: 'completed', result }, true);
  }

  fail(error: string, { status, reason, resumeRefused }: FailureDetails = {}): void {
    const failure_reason = reason ?? classifyFailure(error, status) ?? 'agent_error.unknown';
    this.end({ status: 'failed', error, failure_reason, resumeRefused }, true);
  }

  private end(outcome: Outcome, settled: boolean): void {
    this.tell({ type: 'outcome', outcome, settled });
    this.isOver = true;
  }

  private say(message: MessageBody): void {
    if (message.type !== 'error') this.refusedSignIns = 0;
    this.tell({ type: 'message', message });
  }

  private tell(event: RunEvent): void {
    if (!this.isOver) this.emit(event);
  }
}
