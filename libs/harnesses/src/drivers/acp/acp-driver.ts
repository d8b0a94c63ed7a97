import { setTimeout as delay } from 'node:timers/promises';
import { client, PROTOCOL_VERSION, RequestError, type AnyMessage } from '@agentclientprotocol/sdk';
import { VERSION, type Model } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { SERVER_START_MS, type Launching } from '../../descriptor.js';
import { classifyFailure, isProvidersFault } from '../../failures.js';
import { record, records, string, type Loose } from '../../loose-json.js';
import { tokensIn, tokensSince } from '../../token-counts.js';
import type { Channel, Driver } from '../driver.js';
import type { Turn } from '../turn.js';
import type { AcpContext, AcpQuirks, CatchUp } from './index.js';
import { acpServers } from './servers.js';
import { modelChoice, modelsIn, thinkingChoice } from './session-options.js';
import { Updates } from './updates.js';
import { tokensInReply } from './usage.js';

/** Updates can trail the reply that they belong before. */
const QUIET_MS = 250;
const MAX_TRAILING_MS = 2_000;
const HELD_RETRY_MS = 500;
const HELD_RETRIES = 12;
const AUTH_REQUIRED = -32000;
const SESSION_GONE = /session not found|no session found|unknown session/i;

/** The cause is usually in the data, and "Internal error" is only the protocol's stock message. */
function describe({ message, data }: Error & { data?: unknown }): string {
  const details = typeof data === 'string' || data === undefined ? (data ?? '') : JSON.stringify(data);
  return (
    [message.replace(/^Internal error:?\s*/i, ''), details].filter(Boolean).join(' ') || 'The tool gave no reason.'
  );
}

export class AcpDriver implements Driver {
  private readonly agent;
  private incoming!: ReadableStreamDefaultController<AnyMessage>;
  private capabilities: Loose = {};
  private sessionId = '';
  private model = '';
  /** Set while a prompt is out. What comes at other times is history, or of no turn. */
  private prompting?: { context: AcpContext; updates: Updates };
  private running?: Promise<void>;
  private catchUp?: CatchUp | void;
  private lastHeardAt = 0;
  private hasBegunServers = false;
  private endServers!: () => void;
  private readonly serversEnded = new Promise<void>((resolve) => (this.endServers = resolve));
  private readonly exit = new AbortController();
  private spent = tokensIn({});

  constructor(
    channel: Channel,
    private readonly run: Launching,
    private readonly quirks: AcpQuirks,
  ) {
    ({ agent: this.agent } = client({ name: 'retinue' })
      .onRequest('session/request_permission', record, ({ params }) => this.permit(params))
      .connect({
        readable: new ReadableStream({ start: (controller) => void (this.incoming = controller) }),
        writable: new WritableStream({ write: (message) => channel.send(message) }),
      }));
  }

  start(turn: Turn): void {
    this.running = this.take(turn).catch((error: Error & { code?: number }) => {
      // The supervisor has the better account of a process that died.
      if (this.exit.signal.aborted && !(error instanceof RequestError)) return;
      const text = describe(error);
      this.quirks.judge?.({ error: text }, { run: this.run, turn, sessionId: this.sessionId, model: this.model });
      const fallback = error.code === AUTH_REQUIRED ? 'agent_error.provider_auth_or_access' : undefined;
      turn.fail(text, {
        reason: classifyFailure(text, Math.max(0, error.code ?? 0)) ?? fallback,
        resumeRefused: SESSION_GONE.test(text),
      });
    });
  }

  /** Notifications are read here, as the SDK drops those that stray from the schema, and many tools' do. */
  receive(line: Loose): void {
    if ('id' in line) return this.incoming.enqueue({ ...line, jsonrpc: '2.0' } as AnyMessage);
    this.lastHeardAt = performance.now();
    const [method, params] = [string(line.method), record(line.params)];
    if (method === this.quirks.serverStart?.begun) this.hasBegunServers = true;
    if (method === this.quirks.serverStart?.ended) this.endServers();
    if (!this.prompting) return;
    if (this.quirks.onNotification?.(method, params, this.prompting.context)) return;
    const isOwn = (params.sessionId ?? this.sessionId) === this.sessionId;
    if (isOwn && /^session\/(update|notification)$/.test(method)) this.prompting.updates.receive(params);
  }

  receiveStderr(text: string): void {
    if (this.prompting) this.quirks.onStderr?.(text, this.prompting.context);
    const cause = this.quirks.retryNotice?.exec(text)?.[1];
    if (cause) this.prompting?.context.turn.retrying(cause);
  }

  async atExit(): Promise<void> {
    this.exit.abort();
    this.endServers();
    this.incoming.close();
    await this.running;
  }

  async close(): Promise<void> {
    const { sessionId } = this;
    if (this.prompting) await Promise.all([this.agent.notify('session/cancel', { sessionId }), this.running]);
    if (sessionId && this.offers('close')) await this.request('session/close', { sessionId });
  }

  async models(): Promise<Model[]> {
    await this.initialize();
    const reply = await this.request('session/new', { cwd: this.run.work, mcpServers: [] });
    return modelsIn(reply, this.quirks.modelId ?? String);
  }

  private async request(method: string, params: object): Promise<Loose> {
    return record(await this.agent.request(method, params));
  }

  private offers(capability: string): boolean {
    return Boolean(record(this.capabilities.sessionCapabilities)[capability]);
  }

  /** Offering no files and no terminal makes the tool use its own. */
  private async initialize(): Promise<void> {
    const { agentCapabilities, authMethods } = await this.request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: 'retinue', version: VERSION },
      clientCapabilities: { session: { compaction: {}, notices: {} }, _meta: this.quirks.clientMeta },
    });
    this.capabilities = record(agentCapabilities);
    const methodIds = records(authMethods).map(({ id }) => string(id));
    if (this.quirks.authenticate) await this.request('authenticate', this.quirks.authenticate(methodIds, this.run));
  }

  private async take(turn: Turn): Promise<void> {
    const { run, quirks } = this;
    const isFirst = !this.sessionId;
    // A prompt draws no word until the model has one. Any answer to this, an error too, shows that the tool is alive.
    if (isFirst) await this.open(turn);
    else this.request('_retinue/ping', {}).catch(() => undefined);
    if (turn.isOver) return;
    const { sessionId, model } = this;
    const context = { run, turn, sessionId, model };
    if (isFirst) this.catchUp = await quirks.follow?.(context, () => this.prompting?.context.turn, this.exit.signal);
    turn.session(sessionId);

    const updates = new Updates(turn, quirks);
    const prompt = [{ type: 'text', text: turn.prompt }];
    this.prompting = { context, updates };
    let reply: Loose | undefined;
    try {
      reply = await this.request('session/prompt', { sessionId, prompt, ...quirks.promptParams?.(prompt) });
      if (!quirks.endsWithReply) await this.quiet();
    } finally {
      await this.catchUp?.(turn, reply?.stopReason === 'end_turn').catch(({ message }: Error) =>
        turn.notice(`The usage of this run may be incomplete: ${message}`),
      );
      this.prompting = undefined;
      updates.reportHeld();
    }
    this.spend(turn, reply);
    quirks.judge?.({ reply }, context);
    this.conclude(turn, string(reply.stopReason));
  }

  private async open(turn: Turn): Promise<void> {
    const { run, quirks } = this;
    await this.initialize();
    const takes = (transport: string): boolean =>
      Boolean(quirks.takesRemoteServers ?? record(this.capabilities.mcpCapabilities)[transport]);
    const servers = quirks.launched?.includes('mcp') ? {} : (run.mcp?.given ?? {});
    const params = { cwd: run.work, mcpServers: acpServers(servers, takes, turn), ...quirks.sessionParams?.(run) };

    const reply = await (run.sessionId ? this.resume(turn, params) : this.request('session/new', params));
    if (!reply) return;
    const sessionId = quirks.sessionIdIn?.(reply) || string(reply.sessionId) || run.sessionId;
    if (!sessionId) return turn.fail('The tool opened no session.', { reason: 'agent_error.process_failure' });
    if (run.sessionId && sessionId !== run.sessionId)
      return turn.fail('The tool opened another session.', { resumeRefused: true });
    this.sessionId = sessionId;

    for (const [configId, value] of Object.entries(quirks.options ?? {})) await this.setOption(configId, value);
    await this.chooseThinking(turn, await this.chooseModel(reply));
    if (quirks.losesServersWithModel && run.model && params.mcpServers.length > 0)
      await this.request('session/resume', { ...params, sessionId });
    if (quirks.serverStart && (this.hasBegunServers || params.mcpServers.length > 0))
      await settlesWithin(this.serversEnded, SERVER_START_MS);
  }

  /** Tools refuse an unknown session with all manner of errors, so any counts that is not the provider's. */
  private async resume(turn: Turn, params: object, retries = HELD_RETRIES): Promise<Loose | void> {
    const method = this.offers('resume') ? 'session/resume' : this.capabilities.loadSession && 'session/load';
    if (typeof method !== 'string') return turn.fail('The tool cannot resume a session.', { resumeRefused: true });
    try {
      const reply = await this.request(method, { ...params, sessionId: this.run.sessionId });
      if (method === 'session/load') await this.quiet();
      return reply;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      const text = describe(error);
      if (retries > 0 && this.quirks.sessionIsHeld?.test(text))
        return delay(HELD_RETRY_MS).then(() => this.resume(turn, params, retries - 1));
      turn.fail(text, { resumeRefused: !isProvidersFault(classifyFailure(text)) });
    }
  }

  private setOption(configId: string, value: string): Promise<Loose> {
    return this.request('session/set_config_option', { sessionId: this.sessionId, configId, value });
  }

  /** Returns the session's options as they then are. Choosing the current model again can change its provider. */
  private async chooseModel(options: Loose): Promise<Loose> {
    const { modelId = String, launched } = this.quirks;
    const { configId, current, values } = modelChoice(options);
    this.model = this.run.model || modelId(current);
    if (this.model === modelId(current) || launched?.includes('model')) return options;
    const value = values.find((offered) => modelId(offered.value) === this.model)?.value ?? this.model;
    const reply = await (
      configId && !this.quirks.setsModelByCall
        ? this.setOption(configId, value)
        : this.request('session/set_model', { sessionId: this.sessionId, modelId: value })
    ).catch((error: Error) => {
      const text = describe(error);
      throw SESSION_GONE.test(text) ? error : new Error(`The selected model could not be used: ${text}`);
    });
    return reply.configOptions ? reply : options;
  }

  /** Tools accept levels that they then ignore, so the reply is checked. */
  private async chooseThinking(turn: Turn, options: Loose): Promise<void> {
    const { thinkingLevel } = this.run;
    if (!thinkingLevel || this.quirks.launched?.includes('thinkingLevel')) return;
    const configId = thinkingChoice(options)?.configId;
    const reply = configId && (await this.setOption(configId, thinkingLevel).catch(() => undefined));
    if (!reply || (thinkingChoice(reply)?.current ?? thinkingLevel) !== thinkingLevel)
      turn.notice(`The thinking level "${thinkingLevel}" is not offered for this model, and is not in effect.`);
  }

  /** An `allow_always` answer would be written to the user's own settings. */
  private permit({ options, toolCall }: Loose) {
    const call = record(toolCall);
    const mustRefuse = this.quirks.refuses?.(call) || !this.prompting;
    if (mustRefuse) this.prompting?.context.turn.notice(`Refused, as nobody is there to answer: ${string(call.title)}`);
    const optionId = (mustRefuse ? ['reject_once'] : ['allow_once', 'reject_once'])
      .map((wanted) => records(options).find(({ kind }) => kind === wanted)?.optionId)
      .find((id) => id !== undefined);
    return { outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId } };
  }

  private async quiet(): Promise<void> {
    const since = (this.lastHeardAt = performance.now());
    for (let left = QUIET_MS; left > 0 && performance.now() - since < MAX_TRAILING_MS && !this.exit.signal.aborted;) {
      await delay(left);
      left = this.lastHeardAt + QUIET_MS - performance.now();
    }
  }

  /** What a quirk has counted is fuller than the reply's total, and includes it. */
  private spend(turn: Turn, reply: Loose): void {
    if (turn.usage.length === 0) for (const spent of this.quirks.usageByModel?.(reply) ?? []) turn.spend(...spent);
    const tokens = tokensInReply(reply);
    const model = this.model || string(record(reply._meta).modelId);
    if (turn.usage.length === 0)
      turn.spend(model, this.quirks.usageIsCumulative ? tokensSince(this.spent, tokens) : tokens);
    this.spent = tokens;
  }

  private conclude(turn: Turn, stopReason: string): void {
    if (stopReason === 'end_turn') return turn.complete();
    const error = `The tool ended its turn with "${stopReason}". ${turn.answer.slice(-500)}`.trim();
    if (stopReason === 'max_turn_requests') return turn.fail(error, { reason: 'iteration_limit' });
    if (stopReason === 'refusal') return turn.fail(error, { reason: 'agent_blocked', resumeRefused: !turn.answer });
    turn.fail(error, { reason: stopReason === 'max_tokens' ? 'agent_error.context_overflow' : undefined });
  }
}
