import { setTimeout as delay } from 'node:timers/promises';
import type { Model } from '@retinue/contracts';
import type { Launching } from '../descriptor.js';
import { count, modelOf, record, records, string, textOf, type Loose } from '../loose-json.js';
import { piTokens } from '../token-counts.js';
import { callError, Calls } from './calls.js';
import type { Channel, Driver, Protocol } from './driver.js';
import type { Turn } from './turn.js';

/** A server that has failed cannot be told from a slow one, so the wait is short. */
const SERVER_WAIT_MS = 10_000;
const SERVER_POLL_MS = 200;

/** How the names of a server's tools begin. */
const prefixOf = (server: string): string =>
  `mcp__${(server.toLowerCase().match(/[a-z\d]+/g) ?? ['server']).join('_')}_`;

const USUAL_LEVELS = ['off', 'minimal', 'low', 'medium', 'high'];

/** The usual levels exist unless the model maps them to null, and the higher ones only if it maps them. */
function levelsOf({ reasoning, thinkingLevelMap }: Loose): string[] {
  const map = record(thinkingLevelMap);
  if (!reasoning) return [];
  return [...USUAL_LEVELS.filter((level) => map[level] !== null), ...['xhigh', 'max'].filter((level) => map[level])];
}

class PiDriver implements Driver {
  private readonly calls = new Calls();
  private turn?: Turn;
  private sessionFile = '';
  /** The latest to have answered. Usage that names no model is counted under it. */
  private model = '';
  /** Of the latest model request. A retry that succeeds clears it. */
  private error?: string;

  constructor(
    private readonly channel: Channel,
    private readonly run: Launching,
    private readonly isLast: (line: Loose) => boolean,
  ) {}

  start(turn: Turn): void {
    this.send(turn).catch(({ message }: Error) => turn.fail(message));
  }

  receive(line: Loose): void {
    const { turn } = this;
    if (line.type === 'response') this.calls.answer(line.id, line);
    // An extension's question would wait for ever.
    else if (line.type === 'extension_ui_request') {
      if (/^(select|confirm|input|editor)$/.test(string(line.method)))
        this.channel.send({ type: 'extension_ui_response', id: line.id, cancelled: true });
    } else if (!turn) return;
    else if (line.type === 'message_update') {
      const { type, delta } = record(line.assistantMessageEvent);
      if (type === 'text_delta') turn.text(string(delta));
      if (type === 'thinking_delta') turn.thinking(string(delta));
    } else if (line.type === 'tool_execution_start')
      turn.call(string(line.toolCallId), string(line.toolName), record(line.args));
    else if (line.type === 'tool_execution_end')
      turn.result(string(line.toolCallId), textOf(line.result), line.isError === true);
    else if (line.type === 'message_end') this.onMessage(turn, record(line.message));
    else if (line.type === 'compaction_end') this.onCompaction(turn, line);
    else if (line.type === 'extension_error') turn.notice(`An extension failed. ${string(line.error)}`);
    else if (line.type === 'auto_retry_start') turn.retrying(string(line.errorMessage));
    else if (this.isLast(line)) {
      if (this.error === undefined) turn.complete();
      else turn.fail(this.error);
    }
  }

  async models(): Promise<Model[]> {
    return records((await this.request('get_available_models')).models).map((model) =>
      modelOf(`${string(model.provider)}/${string(model.id)}`, model.name, levelsOf(model)),
    );
  }

  private async request(type: string, fields?: object): Promise<Loose> {
    const { success, error, data } = await this.calls.ask((id) => this.channel.send({ id, type, ...fields }));
    if (!success) throw callError(error);
    return record(data);
  }

  private async send(turn: Turn): Promise<void> {
    if (!this.sessionFile) {
      const { sessionId, thinkingLevel } = this.run;
      const state = await this.request('get_state');
      // It starts a session of that name without a word when the file is gone.
      if (sessionId && count(state.messageCount) === 0)
        return turn.fail('The session file is missing or empty.', { resumeRefused: true });
      if (thinkingLevel && state.thinkingLevel !== thinkingLevel)
        turn.notice(`The model does not offer the thinking level "${thinkingLevel}".`);
      await this.awaitServers(turn, state);
      this.sessionFile = string(state.sessionFile);
    }
    turn.session(this.sessionFile);
    this.turn = turn;
    this.error = undefined;
    await this.request('prompt', { message: turn.prompt });
  }

  /** The tool connects to its MCP servers behind the session. Their tools show in its state once it has them. */
  private async awaitServers(turn: Turn, firstState: Loose): Promise<void> {
    const deadline = performance.now() + SERVER_WAIT_MS;
    const lackedIn = (state: string): string[] =>
      Object.keys({ ...this.run.mcp?.own, ...this.run.mcp?.given }).filter((name) => !state.includes(prefixOf(name)));
    let lacked = lackedIn(JSON.stringify(firstState));
    while (lacked.length > 0 && performance.now() < deadline) {
      await delay(SERVER_POLL_MS);
      lacked = lackedIn(JSON.stringify(await this.request('get_state')));
    }
    for (const name of lacked) turn.lacksServer(name, 'It had listed no tools when the turn began.');
  }

  private spend(turn: Turn, { model, usage }: Loose): void {
    this.model = string(model) || this.model;
    if (usage) turn.spend(this.model || this.run.model, piTokens(usage));
  }

  private onCompaction(turn: Turn, { result, errorMessage }: Loose): void {
    this.spend(turn, record(result));
    if (result) turn.compacted();
    else if (errorMessage) turn.compactionFailed(string(errorMessage));
  }

  private onMessage(turn: Turn, message: Loose): void {
    const { role, stopReason, errorMessage } = message;
    // A tool may call a model itself.
    if (role === 'assistant' || role === 'toolResult') this.spend(turn, message);
    if (role !== 'assistant') return;
    const hasFailed = stopReason === 'error' || stopReason === 'aborted';
    if (hasFailed) turn.restartAnswer();
    this.error = hasFailed ? string(errorMessage) || `The model request ended as ${stopReason}.` : undefined;
  }
}

/** @param isLast Recognises what the tool says when it has nothing more to do for a prompt, retries included. */
export const piRpc = (isLast: (line: Loose) => boolean): Protocol => ({
  name: 'pi-rpc',
  isLongLived: true,
  connect: (channel, run) => new PiDriver(channel, run, isLast),
});
