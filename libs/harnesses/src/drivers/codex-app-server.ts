import { VERSION, type Model } from '@retinue/contracts';
import type { Launching } from '../descriptor.js';
import { count, modelOf, record, records, string, textOf, type Loose } from '../loose-json.js';
import { leadsTo } from './base-url.js';
import { callError, Calls } from './calls.js';
import type { Channel, Driver, Inspection, Protocol } from './driver.js';
import type { Turn } from './turn.js';

const APPROVALS: Record<string, (params: Loose) => object> = {
  'item/commandExecution/requestApproval': () => ({ decision: 'accept' }),
  'item/fileChange/requestApproval': () => ({ decision: 'accept' }),
  'item/permissions/requestApproval': ({ permissions }) => ({ permissions: record(permissions), scope: 'turn' }),
  'mcpServer/elicitation/request': () => ({ action: 'accept', content: null, _meta: null }),
};

/** For each kind of item that is a tool call: its name, its input and its output. */
const CALLS: Record<string, (item: Loose) => [tool: string, input: object, output: string]> = {
  commandExecution: ({ command, aggregatedOutput }) => ['shell', { command }, string(aggregatedOutput)],
  fileChange: ({ changes, status }) => ['edit', { changes }, string(status)],
  webSearch: ({ query }) => ['web_search', { query }, ''],
  mcpToolCall: (item) => [
    `mcp__${string(item.server)}__${string(item.tool)}`,
    record(item.arguments),
    string(record(item.error).message) || textOf(item.result),
  ],
};

/** The status lies one level down, under the name of the kind of error. */
const statusOf = ({ codexErrorInfo }: Loose): number =>
  count(record(Object.values(record(codexErrorInfo))[0]).httpStatusCode);

const OPENAI_MODELS = /^(gpt-|o\d|codex-|chatgpt-|ft:)/i;

class CodexDriver implements Driver {
  private readonly calls = new Calls();
  private threadId = '';
  private model = '';
  /** Set once the turn has been sent. What comes before that is history. */
  private turn?: Turn;
  private turnId?: string;
  private finalAnswer?: string;
  private streamedItem?: unknown;
  private totalTokens?: number;
  private readonly failedServers: string[] = [];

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
      this.failedServers.push(string(params.name));
    const { turn } = this;
    if (!turn) return;
    for (const name of this.failedServers.splice(0)) turn.notice(`The MCP server "${name}" did not start.`);
    // Sub-agents share the pipe.
    if (params.threadId !== this.threadId) return;
    const turnId = string(params.turnId ?? record(params.turn).id);
    if (method === 'turn/started') this.turnId ??= turnId;
    else if (turnId === this.turnId) this.onProgress(turn, method, params);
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
    this.turn = this.turnId = this.finalAnswer = undefined;
    if (!this.threadId) await this.open(turn);
    if (turn.isOver) return;
    turn.session(this.threadId);
    this.turn = turn;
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
    this.threadId = string(record(reply.thread).id);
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
    if (method === 'item/agentMessage/delta') {
      this.streamedItem = params.itemId;
      turn.text(string(params.delta));
    } else if (method === 'item/reasoning/summaryTextDelta' || method === 'item/reasoning/textDelta')
      turn.thinking(string(params.delta));
    else if (method === 'item/started' || method === 'item/completed')
      this.onItem(turn, record(params.item), method === 'item/completed');
    else if (method === 'thread/tokenUsage/updated') this.onUsage(turn, record(params.tokenUsage));
    else if (method === 'error' && params.willRetry) {
      const error = record(params.error);
      turn.retrying(string(error.additionalDetails) || string(error.message), statusOf(error));
    } else if (method === 'turn/completed') this.onCompleted(turn, record(params.turn));
  }

  private onItem(turn: Turn, item: Loose, isCompleted: boolean): void {
    const [type, id] = [string(item.type), string(item.id)];
    if (type === 'agentMessage' && isCompleted) {
      if (this.streamedItem !== id) turn.text(string(item.text));
      if (item.phase !== 'commentary') this.finalAnswer = string(item.text);
    }
    if (!Object.hasOwn(CALLS, type)) return;
    const [tool, input, output] = CALLS[type]!(item);
    if (isCompleted) turn.result(id, output, item.status === 'failed' || item.status === 'declined');
    else turn.call(id, tool, input);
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
    if (status === 'completed') return turn.complete(this.finalAnswer || turn.answer);
    const { message, codexErrorInfo } = record(error);
    turn.fail(string(message) || `The tool's turn ended as ${string(status)}.`, {
      status: statusOf(record(error)),
      reason: codexErrorInfo === 'contextWindowExceeded' ? 'agent_error.context_overflow' : undefined,
    });
  }
}

export const codexAppServer: Protocol = {
  name: 'codex-app-server',
  isLongLived: true,
  stall: { afterMs: 10 * 60_000, reason: 'codex_semantic_inactivity' },
  connect: (channel, run) => new CodexDriver(channel, run),
};
