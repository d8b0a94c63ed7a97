import type { FailureReason, Model } from '@retinue/contracts';
import type { Launching } from '../descriptor.js';
import { classifyFailure } from '../failures.js';
import { count, items, modelOf, record, records, string, textOf, type Loose } from '../loose-json.js';
import { leadsTo } from './base-url.js';
import { Calls } from './calls.js';
import { NAMED_FAILURES, planLimitIn, reportRemark, reportServers } from './claude-notices.js';
import { ClaudeUsage, type UsageDialect } from './claude-usage.js';
import type { Channel, Driver, Inspection, Protocol } from './driver.js';
import type { Turn } from './turn.js';

const RESUME_REFUSED = /no (conversation|saved session) found/i;

const ANTHROPIC_MODELS = /^(claude-|sonnet|opus|haiku|fable|best|default)/i;

const modelsIn = (initialized: Loose): Model[] =>
  records(initialized.models)
    .map(({ value, id, displayName, name, supportedEffortLevels }) =>
      modelOf(value ?? id, displayName ?? name, items(supportedEffortLevels)),
    )
    // "default" stands for passing no model at all.
    .filter(({ id }) => id !== 'default');

/** Of a cloud's credentials, such as Bedrock's, it knows nothing until it uses them. */
function hasCredential({
  apiProvider,
  tokenSource,
  apiKeySource,
  subscriptionType,
  email,
}: Loose): boolean | undefined {
  if (apiProvider !== 'firstParty') return undefined;
  if ([tokenSource, apiKeySource, subscriptionType, email].some((source) => source && source !== 'none')) return true;
  return tokenSource === 'none' ? false : undefined;
}

class ClaudeDriver implements Driver {
  private turn?: Turn;
  /** What the tool has said of this turn's latest failed model request, beside its words. */
  private named?: FailureReason;
  private planLimit?: ReturnType<typeof planLimitIn>;
  private model = '';
  /** The message whose text has come as deltas, and is then repeated whole. */
  private streamed = { id: '', model: '', text: false, thinking: false };
  private readonly usage: ClaudeUsage;
  private readonly calls = new Calls();

  constructor(
    private readonly channel: Channel,
    private readonly run: Launching,
    dialect: UsageDialect,
  ) {
    this.usage = new ClaudeUsage(dialect, Boolean(run.sessionId));
  }

  start(turn: Turn): void {
    this.turn = turn;
    this.named = this.planLimit = undefined;
    this.usage.startTurn();
    this.channel.send({ type: 'user', message: { role: 'user', content: [{ type: 'text', text: turn.prompt }] } });
  }

  receive(line: Loose): void {
    const { turn } = this;
    if (line.type === 'control_response') this.calls.answer(record(line.response).request_id, record(line.response));
    else if (line.type === 'control_request') this.allow(line);
    else if (!turn) return;
    else if (line.type === 'system') this.onSystem(turn, line);
    else if (line.type === 'stream_event') this.onDelta(turn, record(line.event));
    else if (line.type === 'assistant') this.onAssistant(turn, line);
    else if (line.type === 'rate_limit_event') this.onPlanLimit(turn, line);
    else if (line.type === 'user') this.onToolResults(turn, record(line.message));
    else if (line.type === 'result') this.onResult(turn, line);
    // No result follows this one: the tool just waits.
    else if (line.type === 'error' && RESUME_REFUSED.test(string(line.error)))
      turn.fail(string(line.error), { resumeRefused: true });
  }

  async models(): Promise<Model[]> {
    return modelsIn(await this.initialize());
  }

  async inspect(): Promise<Inspection> {
    const initialized = await this.initialize();
    const account = record(initialized.account);
    const { machine, variables } = this.run;
    const { ANTHROPIC_BASE_URL } = { ...machine.env, ...variables, ...record(machine.config('settings.json').env) };
    const asksAnthropic = account.apiProvider === 'firstParty' && leadsTo('api.anthropic.com', ANTHROPIC_BASE_URL);
    return {
      isSignedIn: hasCredential(account),
      models: modelsIn(initialized),
      possibleModels: asksAnthropic ? ANTHROPIC_MODELS : undefined,
      // A skill that only the model may invoke is no command.
      skills: { names: records(initialized.commands).map(({ name }) => string(name)), areAll: false },
    };
  }

  private async initialize(): Promise<Loose> {
    const { response } = await this.calls.ask((request_id) =>
      this.channel.send({ type: 'control_request', request_id, request: { subtype: 'initialize' } }),
    );
    return record(response);
  }

  private onSystem(turn: Turn, line: Loose): void {
    const status = count(line.error_status);
    const known = line.usage_limit || this.planLimit?.isReached ? 'agent_error.provider_quota_limit' : undefined;
    if (line.subtype === 'api_retry')
      return turn.retrying(`${status || 'no answer'}, ${string(line.error)}`, status, known);
    if (line.subtype !== 'init') return reportRemark(turn, line);
    this.model = string(line.model);
    turn.session(string(line.session_id));
    reportServers(turn, line);
  }

  private onPlanLimit(turn: Turn, line: Loose): void {
    const limit = planLimitIn(line);
    if (limit && limit.words !== this.planLimit?.words) turn.notice(limit.words);
    this.planLimit = limit;
  }

  private onDelta(turn: Turn, event: Loose): void {
    const { id, model } = record(event.message);
    if (event.type === 'message_start')
      this.streamed = { id: string(id), model: string(model), text: false, thinking: false };
    if (event.type === 'message_delta') this.usage.countMessage(turn, { ...this.streamed, usage: event.usage }, false);
    for (const type of ['text', 'thinking'] as const) {
      const content = string(record(event.delta)[type]);
      if (!content) continue;
      this.streamed[type] = true;
      turn[type](content);
    }
  }

  private onAssistant(turn: Turn, line: Loose): void {
    const [message, isSubagents] = [record(line.message), Boolean(line.parent_tool_use_id)];
    const id = string(message.id);
    if (!isSubagents) this.named = NAMED_FAILURES.get(line.error);
    for (const block of records(message.content)) {
      const { type } = block;
      if (type === 'tool_use') turn.call(string(block.id), string(block.name), record(block.input));
      else if (isSubagents) continue;
      else if ((type === 'text' || type === 'thinking') && !(id === this.streamed.id && this.streamed[type]))
        turn[type](string(block[type]) || string(block.text));
    }
    this.usage.countMessage(turn, message, isSubagents);
  }

  private onToolResults(turn: Turn, message: Loose): void {
    for (const { type, tool_use_id, content, is_error } of records(message.content))
      if (type === 'tool_result') turn.result(string(tool_use_id), textOf(content), is_error === true);
  }

  /** Permission prompts can come even in bypass mode. CodeBuddy reads `allowed`, and Claude Code `behavior`. */
  private allow({ request_id, request }: Loose): void {
    const { subtype, input } = record(request);
    const response =
      subtype === 'can_use_tool'
        ? {
            subtype: 'success',
            request_id,
            response: { behavior: 'allow', allowed: true, updatedInput: record(input) },
          }
        : { subtype: 'error', request_id, error: 'Retinue does not answer this request.' };
    this.channel.send({ type: 'control_response', response });
  }

  /** `subtype` can say "success" of a failure, so it is not read. */
  private onResult(turn: Turn, line: Loose): void {
    // A resumed session may first close a turn that it began by itself, and asks no model for that.
    if (line.num_turns === 0 && !line.is_error && record(line.origin).kind === 'task-notification') return;
    this.usage.countResult(turn, line, this.model);

    const overflowed = /^(prompt_too_long|blocking_limit|rapid_refill_breaker)$/.test(string(line.terminal_reason));
    if (!line.is_error && !overflowed) return turn.complete(string(line.result) || turn.answer);
    const error =
      string(line.result) ||
      items(line.errors).map(string).join('\n') ||
      `The tool reported ${string(line.subtype) || 'an error'}.`;
    if (overflowed) return turn.fail(error, { reason: 'agent_error.context_overflow' });
    if (line.subtype === 'error_max_turns') return turn.fail(error, { reason: 'iteration_limit' });
    // Its words and the status are more exact than its names, one of which covers a lost connection and a 500 alike.
    const reason = this.planLimit?.isReached
      ? 'agent_error.provider_quota_limit'
      : (classifyFailure(error, count(line.api_error_status)) ?? this.named);
    turn.fail(error, { reason, resumeRefused: RESUME_REFUSED.test(error) });
  }
}

export const claudeStreamJson = (dialect: UsageDialect): Protocol => ({
  name: 'claude-stream-json',
  isLongLived: true,
  connect: (channel, run) => new ClaudeDriver(channel, run, dialect),
});
