import { VERSION, type Model } from '@retinue/contracts';
import type { Launching } from '../../descriptor.js';
import { count, modelOf, record, records, string, type Loose } from '../../loose-json.js';
import { leadsTo } from '../base-url.js';
import { callError, Calls } from '../calls.js';
import type { Channel, Driver, Inspection, Protocol } from '../driver.js';
import { GrowingLogs } from '../growing-logs.js';
import type { Turn } from '../turn.js';
import { detailsOf } from './errors.js';
import { Items } from './items.js';
import { keyToSignInWith } from './sign-in.js';

const APPROVALS: Record<string, (params: Loose) => object> = {
  'item/commandExecution/requestApproval': () => ({ decision: 'accept' }),
  'item/fileChange/requestApproval': () => ({ decision: 'accept' }),
  'item/permissions/requestApproval': ({ permissions }) => ({ permissions: record(permissions), scope: 'turn' }),
  'mcpServer/elicitation/request': () => ({ action: 'accept', content: null, _meta: null }),
};

const OPENAI_MODELS = /^(gpt-|o\d|codex-|chatgpt-|ft:)/i;

class CodexDriver implements Driver {
  private readonly calls = new Calls();
  private threadId = '';
  private model = '';
  /** Set once the turn has been sent. What comes before that is history. */
  private turn?: Turn;
  private turnId?: string;
  private items!: Items;
  private journal?: GrowingLogs;
  private onTurnEnded?: () => void;
  private totalTokens?: number;
  private readonly failedServers: [name: string, why: string][] = [];

  constructor(
    private readonly channel: Channel,
    private readonly run: Launching,
  ) {}

  start(turn: Turn): void {
    this.send(turn).catch(({ message }: Error) => turn.fail(message));
  }

  receive(line: Loose): void {
    const method = string(line.method);
    const params = record(line.params);
    if (!method) return this.calls.answer(line.id, line);
    if ('id' in line) {
      const reply = Object.hasOwn(APPROVALS, method)
        ? { result: APPROVALS[method]!(params) }
        : { error: { code: -32601, message: 'Retinue does not answer this request.' } };
      return this.channel.send({ id: line.id, ...reply });
    }
    if (method === 'mcpServer/startupStatus/updated' && params.status === 'failed')
      this.failedServers.push([string(params.name), string(params.error).slice(0, 500)]);
    const { turn } = this;
    if (!turn) return;
    for (const failed of this.failedServers.splice(0)) turn.lacksServer(...failed);
    // Sub-agents share the pipe.
    if (params.threadId !== this.threadId) return;
    const turnId = string(params.turnId ?? record(params.turn).id);
    if (method === 'turn/started') this.turnId ??= turnId;
    else if (turnId === this.turnId) this.onProgress(turn, method, params);
  }

  /** A model call's usage is told only after its tool calls, or when the turn is interrupted. */
  async close(): Promise<void> {
    const { threadId, turnId, turn } = this;
    if (!turnId || turn?.isOver) return;
    const ended = new Promise<void>((resolve) => (this.onTurnEnded = resolve));
    await Promise.all([this.request('turn/interrupt', { threadId, turnId }), ended]);
  }

  async models(): Promise<Model[]> {
    await this.initialize();
    return this.listModels();
  }

  /** An older version lacks some of these requests, and what they would tell is then left out. */
  async inspect(): Promise<Inspection> {
    const models = await this.models();
    const ask = (method: string, params: object) => this.request(method, params).catch((): Loose => ({}));
    const [{ account, requiresOpenaiAuth }, { data }, { config }] = await Promise.all([
      ask('account/read', { refreshToken: false }),
      ask('skills/list', {}),
      ask('config/read', {}),
    ]);
    const { model_provider, model_providers, openai_base_url } = record(config);
    const keyName = string(record(record(model_providers)[string(model_provider)]).env_key);
    const env = { ...this.run.machine.env, ...this.run.variables };
    const asksOpenAi =
      requiresOpenaiAuth &&
      (model_provider ?? 'openai') === 'openai' &&
      config &&
      leadsTo('api.openai.com', openai_base_url ?? env.OPENAI_BASE_URL);
    const loaded = records(data).flatMap(({ skills }) => records(skills).filter(({ enabled }) => enabled !== false));
    return {
      isSignedIn: keyName ? Boolean(env[keyName]) : requiresOpenaiAuth ? Boolean(account) : undefined,
      models,
      possibleModels: asksOpenAi ? OPENAI_MODELS : undefined,
      skills: { names: loaded.map(({ name }) => string(name)), areAll: Array.isArray(data) },
    };
  }

  private async request(method: string, params: object): Promise<Loose> {
    const { result, error } = await this.calls.ask((id) => this.channel.send({ id, method, params }));
    if (error) throw callError(error);
    return record(result);
  }

  private async initialize(): Promise<void> {
    await this.request('initialize', {
      clientInfo: { name: 'retinue', title: 'Retinue', version: VERSION },
      capabilities: { experimentalApi: true },
    });
    this.channel.send({ method: 'initialized' });
    const apiKey = keyToSignInWith(this.run);
    if (apiKey && (await this.request('account/read', { refreshToken: false })).requiresOpenaiAuth)
      await this.request('account/login/start', { type: 'apiKey', apiKey });
  }

  private async listModels(): Promise<Model[]> {
    const models: Model[] = [];
    let cursor: unknown;
    do {
      const { data, nextCursor } = await this.request('model/list', { cursor });
      for (const { id, displayName, supportedReasoningEfforts, serviceTiers } of records(data)) {
        const levels = records(supportedReasoningEfforts).map(({ reasoningEffort }) => reasoningEffort);
        models.push(
          modelOf(
            id,
            displayName,
            levels,
            records(serviceTiers).map((tier) => tier.id),
          ),
        );
      }
      cursor = nextCursor;
    } while (cursor);
    return models;
  }

  private async send(turn: Turn): Promise<void> {
    this.turn = this.turnId = undefined;
    if (!this.threadId) await this.open(turn);
    if (turn.isOver) return;
    turn.session(this.threadId);
    this.turn = turn;
    this.items = new Items(turn, this.journal);
    // A blank level is an error, so it is left out.
    await this.request('turn/start', {
      threadId: this.threadId,
      input: [{ type: 'text', text: turn.prompt }],
      effort: this.run.thinkingLevel || undefined,
      serviceTier: this.run.serviceTier || undefined,
    });
  }

  private async open(turn: Turn): Promise<void> {
    const { sessionId, work, model, serviceTier } = this.run;
    await this.initialize();
    const settings = {
      cwd: work,
      model: model || undefined,
      serviceTier: serviceTier || undefined,
      approvalPolicy: 'never',
      sandbox: 'danger-full-access',
    };
    // Otherwise the reply to a resume holds the whole thread, on one line.
    const reply = await (sessionId
      ? this.request('thread/resume', { ...settings, threadId: sessionId, excludeTurns: true }).catch(
          ({ message }: Error) => turn.fail(message, { resumeRefused: true }),
        )
      : this.request('thread/start', settings));
    if (!reply) return;
    const { id, path } = record(reply.thread);
    this.threadId = string(id);
    this.journal = await GrowingLogs.fromNow(this.run, `${this.run.home}/sessions`, /rollout-.*\.jsonl$/);
    if (string(path).startsWith(`${this.run.home}/sessions/`)) this.journal.expect(string(path));
    this.model = string(reply.model) || model;
    await this.reportIgnored(turn);
  }

  /** The tool takes a level or a tier that its model lacks without a word. */
  private async reportIgnored(turn: Turn): Promise<void> {
    const { thinkingLevel, serviceTier } = this.run;
    if (!thinkingLevel && !serviceTier) return;
    const listed = (await this.listModels().catch(() => [])).find(({ id }) => id === this.model);
    if (thinkingLevel && listed?.thinking_levels.includes(thinkingLevel) === false)
      turn.notice(`${this.model} does not offer the thinking level "${thinkingLevel}".`);
    if (serviceTier && listed?.service_tiers.includes(serviceTier) === false)
      turn.notice(`${this.model} does not offer the service tier "${serviceTier}".`);
  }

  private onProgress(turn: Turn, method: string, params: Loose): void {
    if (method === 'item/agentMessage/delta') this.items.onText(params);
    else if (method === 'item/reasoning/summaryTextDelta' || method === 'item/reasoning/textDelta')
      turn.thinking(string(params.delta));
    else if (method === 'item/started' || method === 'item/completed')
      this.items.onItem(record(params.item), method === 'item/completed');
    else if (method === 'thread/tokenUsage/updated') this.onUsage(turn, record(params.tokenUsage));
    else if (method === 'model/rerouted')
      turn.notice(
        `The provider answered with ${(this.model = string(params.toModel))}, in place of ${string(params.fromModel)}.`,
      );
    else if (method === 'hook/completed') this.onHook(turn, record(params.run));
    else if (method === 'error' && params.willRetry) {
      const error = record(params.error);
      const { status, reason } = detailsOf(error);
      turn.retrying(string(error.additionalDetails) || string(error.message), status, reason);
    } else if (method === 'turn/completed') this.onCompleted(turn, record(params.turn));
  }

  private onHook(turn: Turn, { status, eventName, entries }: Loose): void {
    const said = records(entries).map(({ text }) => string(text));
    if (status !== 'completed')
      turn.notice([`A ${string(eventName)} hook ended as ${string(status)}.`, ...said].join('\n'));
  }

  /** `total` covers the whole thread. `last` is one request's, and is repeated when only the rate limits change. */
  private onUsage(turn: Turn, { total, last }: Loose): void {
    const totalTokens = count(record(total).totalTokens);
    if (totalTokens === this.totalTokens) return;
    this.totalTokens = totalTokens;
    const { inputTokens, outputTokens, cachedInputTokens, cacheWriteInputTokens } = record(last);
    const [cacheRead, cacheWrite] = [count(cachedInputTokens), count(cacheWriteInputTokens)];
    const input = count(inputTokens) - cacheRead - cacheWrite;
    turn.spend(this.model, { input, output: count(outputTokens), cacheRead, cacheWrite });
  }

  private onCompleted(turn: Turn, { status, error }: Loose): void {
    this.onTurnEnded?.();
    this.items.catchUp();
    if (status === 'completed') return turn.complete(this.items.finalAnswer || turn.answer);
    turn.fail(string(record(error).message) || `The tool's turn ended as ${string(status)}.`, detailsOf(record(error)));
  }
}

export const codexAppServer: Protocol = {
  name: 'codex-app-server',
  isLongLived: true,
  connect: (channel, run) => new CodexDriver(channel, run),
};
