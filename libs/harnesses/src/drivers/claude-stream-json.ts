import type { JsonObject, MessageBody, Model, Usage } from '@retinue/contracts';
import { classifyFailure } from '../failures.js';
import type { Driver, Outcome, Turn, TurnDriver } from './driver.js';
import { count, items, record, string, type Loose } from './loose-json.js';

const RESUME_REFUSED = /no (conversation|saved session) found/i;

const usageOf = (model: string, usage: Loose): Usage => ({
  model,
  input_tokens: count(usage.input_tokens ?? usage.inputTokens),
  output_tokens: count(usage.output_tokens ?? usage.outputTokens),
  cache_read_tokens: count(usage.cache_read_input_tokens ?? usage.cacheReadInputTokens),
  cache_write_tokens: count(usage.cache_creation_input_tokens ?? usage.cacheCreationInputTokens),
});

function toolOutput(content: unknown): string {
  if (typeof content === 'string') return content;
  return items(content)
    .map(record)
    .map((block) => string(block.text) || `[${string(block.type)}]`)
    .join('\n');
}

class ClaudeTurn implements TurnDriver {
  private model = '';
  private lastText = '';
  /** The message whose text has come as deltas, and is then repeated whole. */
  private streamed: { id: string; text: boolean; thinking: boolean } = { id: '', text: false, thinking: false };
  private readonly usageByMessage = new Map<string, Usage>();
  private reportedUsage?: Usage[];

  constructor(private readonly turn: Turn) {
    // The tool would run "/login returns 500" as one of its own commands.
    const text = turn.prompt.startsWith('/') ? `\n${turn.prompt}` : turn.prompt;
    turn.send({ type: 'user', message: { role: 'user', content: [{ type: 'text', text }] } });
  }

  receive(line: Loose): void {
    if (line.type === 'system') this.onSystem(line);
    else if (line.type === 'stream_event') this.onDelta(record(line.event));
    else if (line.type === 'assistant') this.onAssistant(record(line.message));
    else if (line.type === 'user') this.onToolResults(record(line.message));
    else if (line.type === 'control_request') this.allow(line);
    else if (line.type === 'result') this.onResult(line);
  }

  usage(): Usage[] {
    return this.reportedUsage ?? [...this.usageByMessage.values()];
  }

  private say(message: MessageBody): void {
    this.turn.emit({ type: 'message', message });
  }

  private onSystem(line: Loose): void {
    if (line.subtype === 'init') {
      this.model = string(line.model);
      if (string(line.session_id)) this.turn.emit({ type: 'session', id: string(line.session_id) });
    }
    if (line.subtype !== 'api_retry') return;
    const status = count(line.error_status);
    const cause = `${status || 'no answer'}, ${string(line.error)}`;
    // One retry may follow a token refresh. Left alone, the tool would go on trying for three minutes.
    if ((status === 401 || status === 403) && count(line.attempt) > 1) {
      const error = `The model's provider refused the tool's sign-in (${cause}). Sign in to the tool again on that machine.`;
      this.turn.emit({
        type: 'outcome',
        settled: false,
        outcome: { status: 'failed', error, failure_reason: 'agent_error.provider_auth_or_access' },
      });
    } else {
      this.say({ type: 'error', content: `The model request failed (${cause}). The tool is trying again.` });
    }
  }

  private onDelta(event: Loose): void {
    if (event.type === 'message_start')
      this.streamed = { id: string(record(event.message).id), text: false, thinking: false };
    for (const type of ['text', 'thinking'] as const) {
      const content = string(record(event.delta)[type]);
      if (!content) continue;
      this.streamed[type] = true;
      this.say({ type, content });
    }
  }

  private onAssistant(message: Loose): void {
    const id = string(message.id);
    if (message.usage) this.usageByMessage.set(id, usageOf(string(message.model), record(message.usage)));
    for (const block of items(message.content).map(record)) {
      const { type } = block;
      if (type === 'tool_use') {
        this.lastText = '';
        this.say({
          type,
          tool: string(block.name),
          call_id: string(block.id),
          input: record(block.input) as JsonObject,
        });
      } else if (type === 'text' || type === 'thinking') {
        const content = string(block[type]) || string(block.text);
        if (type === 'text') this.lastText = content;
        if (content && !(id === this.streamed.id && this.streamed[type])) this.say({ type, content });
      }
    }
  }

  private onToolResults(message: Loose): void {
    for (const block of items(message.content).map(record)) {
      if (block.type !== 'tool_result') continue;
      const is_error = block.is_error === true || undefined;
      this.say({
        type: 'tool_result',
        call_id: string(block.tool_use_id),
        output: toolOutput(block.content),
        is_error,
      });
    }
  }

  /** Permission prompts can come even in bypass mode. */
  private allow({ request_id, request }: Loose): void {
    const { subtype, input } = record(request);
    const response =
      subtype === 'can_use_tool'
        ? { subtype: 'success', request_id, response: { behavior: 'allow', updatedInput: record(input) } }
        : { subtype: 'error', request_id, error: 'Retinue does not answer this request.' };
    this.turn.send({ type: 'control_response', response });
  }

  private onResult(line: Loose): void {
    // `modelUsage` is a running total over the whole session, and `usage` is this turn's.
    const byModel = Object.entries(this.turn.resumes ? {} : record(line.modelUsage));
    if (byModel.length > 0) this.reportedUsage = byModel.map(([model, usage]) => usageOf(model, record(usage)));
    else if (line.usage) this.reportedUsage = [usageOf(this.model, record(line.usage))];
    this.turn.emit({ type: 'outcome', settled: true, outcome: this.outcomeOf(line) });
  }

  /** `subtype` can say "success" of a failure, so it is not read. */
  private outcomeOf(line: Loose): Outcome {
    const overflowed = line.terminal_reason === 'prompt_too_long';
    if (!line.is_error && !overflowed) return { status: 'completed', result: string(line.result) || this.lastText };

    const error =
      string(line.result) ||
      items(line.errors).map(string).join('\n') ||
      `The tool reported ${string(line.subtype) || 'an error'}.`;
    if (overflowed) return { status: 'failed', error, failure_reason: 'agent_error.context_overflow' };
    if (line.subtype === 'error_max_turns') return { status: 'failed', error, failure_reason: 'iteration_limit' };
    const failure_reason = classifyFailure(error, count(line.api_error_status)) ?? 'agent_error.unknown';
    return { status: 'failed', error, failure_reason, resumeRefused: RESUME_REFUSED.test(error) };
  }
}

function modelsIn(line: Loose): Model[] | undefined {
  if (line.type !== 'control_response') return undefined;
  return (
    items(record(record(line.response).response).models)
      .map(record)
      // "default" stands for passing no model at all.
      .filter(({ value }) => string(value) && value !== 'default')
      .map(({ value, displayName, supportedEffortLevels }) => ({
        id: string(value),
        label: string(displayName),
        thinking_levels: items(supportedEffortLevels).map(string),
        service_tiers: [],
      }))
  );
}

export const claudeStreamJson: Driver = {
  startTurn: (turn) => new ClaudeTurn(turn),
  askForModels(send) {
    send({ type: 'control_request', request_id: 'models', request: { subtype: 'initialize' } });
    return modelsIn;
  },
};
