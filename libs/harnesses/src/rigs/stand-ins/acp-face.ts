import { rmSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import type { AcpTool } from './acp-tools.js';
import { Agent, inHome, linger, MODELS, save, total, type Call } from './agent.js';

const LOCK_LASTS_MS = 1_500;
const TRAIL_MS = 20;

type Fields = Record<string, unknown>;
type Opening = { cwd: string; mcpServers?: acp.McpServer[]; sessionId?: string };

const asItCame = (params: unknown): Fields => params as Fields;
const textBlock = (text: string) => ({ type: 'text', text });

class Session {
  private readonly agent: Agent;
  private readonly isKnown: boolean;
  private readonly chosen: Record<string, string> = {};
  private cancellation = new AbortController();
  private lockKeeper?: NodeJS.Timeout;

  constructor(
    private readonly tool: AcpTool,
    private readonly client: acp.AgentContext,
    private readonly opening: Opening,
  ) {
    const { cwd, sessionId } = opening;
    if (!isAbsolute(cwd)) throw new acp.RequestError(-32602, 'cwd must be absolute');
    this.agent = new Agent({ cwd, store: inHome(tool.home, 'sessions'), skills: tool.skills }, sessionId);
    this.isKnown = !sessionId || this.agent.isSaved;
  }

  async open(): Promise<acp.NewSessionResponse> {
    const { tool, agent } = this;
    if (!tool.objectsLate) this.mustExist();
    if (tool.locksSessions) this.lock();
    for (const server of this.opening.mcpServers ?? []) {
      if (!('command' in server)) throw new acp.RequestError(-32602, 'Only stdio servers are taken');
      if (tool.needsAbsoluteCommands && !isAbsolute(server.command))
        throw new acp.RequestError(-32602, 'The command of an MCP server must be an absolute path');
      const env = Object.fromEntries(server.env.map(({ name, value }) => [name, value]));
      await agent.connect(server.name, { command: server.command, args: server.args, env });
    }
    if (tool.resumesBy === 'load')
      for (const { role, content } of agent.history)
        if (content)
          await this.tell(`${role === 'user' ? 'user' : 'agent'}_message_chunk`, { content: textBlock(content) });
    const models = {
      currentModelId: agent.model,
      availableModels: MODELS.map((modelId) => ({ modelId, name: modelId })),
    };
    return { sessionId: agent.id, configOptions: this.options(), ...(!tool.provider && { models }) };
  }

  setModel(model: unknown): object {
    this.mustExist();
    this.agent.model = MODELS.find((known) => this.valueOf(known) === model) ?? '';
    if (!this.agent.model) throw new acp.RequestError(-32602, 'That is not one of the models');
    return {};
  }

  setOption(id: string, value: string): acp.SetSessionConfigOptionResponse {
    const { provider, thinking, needsOptions = {} } = this.tool;
    if (id === 'model' && provider) this.setModel(value);
    else if (id === thinking?.id && thinking.levels.includes(value)) this.agent.effort = value;
    else if (needsOptions[id] === value) this.chosen[id] = value;
    else throw new acp.RequestError(-32602, `${id} cannot be set to that`);
    return { configOptions: this.options() };
  }

  async prompt(params: Fields): Promise<object> {
    const { tool, agent } = this;
    this.mustExist();
    const blocks = params[tool.promptKey ?? 'prompt'] as { text: string }[] | undefined;
    if (!blocks) throw new acp.RequestError(-32602, 'The prompt has no blocks');
    const { signal } = (this.cancellation = new AbortController());
    try {
      const steps = await agent.take(
        blocks.map(({ text }) => text).join('\n'),
        {
          replied: ({ text, calls }) => this.say(text, calls.length === 0),
          calling: (call) => this.announce(call),
          called: ({ id }, output) =>
            this.tell('tool_call_update', {
              toolCallId: id,
              status: 'completed',
              content: [{ type: 'content', content: textBlock(output) }],
            }),
        },
        signal,
      );
      return { stopReason: 'end_turn', ...tool.usage?.(total(steps, 'input'), total(steps, 'output')) };
    } catch (error) {
      if (signal.aborted) return { stopReason: 'cancelled' };
      throw new acp.RequestError(-32603, 'Internal error', (error as Error).message);
    }
  }

  cancel(): void {
    this.cancellation.abort();
  }

  close(): object {
    clearInterval(this.lockKeeper);
    if (this.lockKeeper) rmSync(`${this.agent.file}.lock`);
    return {};
  }

  private mustExist(): void {
    if (!this.isKnown) throw new acp.RequestError(...this.tool.refusal);
  }

  private lock(): void {
    const path = `${this.agent.file}.lock`;
    if (Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < LOCK_LASTS_MS)
      throw new acp.RequestError(-32603, 'The session is held by another process');
    save(path, '');
    this.lockKeeper = setInterval(() => save(path, ''), LOCK_LASTS_MS / 5);
  }

  private valueOf(model: string): string {
    return this.tool.provider ? JSON.stringify([this.tool.provider, model]) : model;
  }

  private options(): acp.SessionConfigOption[] {
    const { provider, thinking } = this.tool;
    const select = (id: string, category: string, currentValue: string, options: acp.SessionConfigSelectOptions) =>
      ({ type: 'select', id, name: id, category, currentValue, options }) as const;
    const models = MODELS.map((name) => ({ name, value: this.valueOf(name) }));
    const levels = thinking?.levels.map((value) => ({ value, name: value || 'Default' })) ?? [];
    return [
      ...(provider
        ? [
            select('model', 'model', this.valueOf(this.agent.model), [
              { group: provider, name: provider, options: models },
            ]),
          ]
        : []),
      ...(thinking ? [select(thinking.id, 'thought_level', this.agent.effort ?? levels[0]!.value, levels)] : []),
    ];
  }

  private async say(text: string, isLast: boolean): Promise<void> {
    const chunk = (part: string) => this.tell('agent_message_chunk', { content: textBlock(part) });
    if (!text) return;
    await chunk(text.slice(0, 2));
    if (isLast && this.tool.trails) setTimeout(() => void chunk(text.slice(2)), TRAIL_MS);
    else await chunk(text.slice(2));
  }

  /** Says whether the call may be made. */
  private async announce({ id, name, input }: Call): Promise<boolean> {
    const { needsOptions = {}, needsEnv = {}, asksPermission } = this.tool;
    const toolCall = { toolCallId: id, title: name, kind: 'other' as const, rawInput: input };
    await this.tell('tool_call', toolCall);
    const holds = (needed: object, given: Fields) =>
      Object.entries(needed).every(([key, value]) => given[key] === value);
    if (!holds(needsOptions, this.chosen) || !holds(needsEnv, process.env)) return false;
    if (!asksPermission) return true;
    const kinds = ['allow_always', 'reject_once', 'allow_once'] as const;
    const { outcome } = await this.client.request<acp.RequestPermissionResponse>('session/request_permission', {
      sessionId: this.agent.id,
      toolCall,
      options: kinds.map((kind, index) => ({ kind, name: kind, optionId: `option-${index}` })),
    });
    return outcome.outcome === 'selected' && outcome.optionId === 'option-2';
  }

  private tell(kind: string, fields: object): Promise<void> {
    const [method, update] = this.tool.dialect?.(kind, fields) ?? [
      'session/update',
      { sessionUpdate: kind, ...fields },
    ];
    return this.client.notify(method, { sessionId: this.agent.id, update });
  }
}

/** The SDK checks each request against the protocol's schema, but for those that are read as they came. */
export async function serve(tool: AcpTool, args: string[]): Promise<void> {
  if (tool.args.some((wanted, index) => args[index] !== wanted)) throw new Error(`Usage: ${tool.args.join(' ')}`);
  const refused = args.find((arg) => tool.refusedArgs?.includes(arg));
  if (refused) throw new Error(`These arguments are not supported: ${refused}`);
  let session: Session;
  const open = ({ params, client }: { params: Opening; client: acp.AgentContext }) =>
    (session = new Session(tool, client, params)).open();
  // The reply often names no session.
  const reopen = async (request: Parameters<typeof open>[0]) => ({ ...(await open(request)), sessionId: undefined });

  const app = acp
    .agent({ name: 'stand-in' })
    .onRequest('initialize', () => ({
      protocolVersion: acp.PROTOCOL_VERSION,
      agentCapabilities: {
        loadSession: tool.resumesBy === 'load',
        sessionCapabilities: { close: {}, ...(tool.resumesBy === 'resume' && { resume: {} }) },
      },
    }))
    .onRequest('session/new', open)
    .onRequest('session/set_config_option', ({ params }) => session.setOption(params.configId, String(params.value)))
    .onRequest('session/prompt', asItCame, ({ params }) => session.prompt(params))
    .onRequest('session/close', () => session.close())
    .onNotification('session/cancel', () => session.cancel());
  if (tool.resumesBy === 'load') app.onRequest('session/load', reopen);
  else app.onRequest('session/resume', reopen);
  if (!tool.provider) app.onRequest('session/set_model', asItCame, ({ params }) => session.setModel(params.modelId));

  await app.connect(
    acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>),
  ).closed;
  if (tool.lingers) linger();
  else process.exit();
}
