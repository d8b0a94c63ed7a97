import { documentIn, record, string, textOf, type Loose } from '../../loose-json.js';
import type { GrowingLogs } from '../growing-logs.js';
import type { Turn } from '../turn.js';

/** For each kind of item that is a tool call: its name, its input and its output. */
const CALLS = new Map<unknown, (item: Loose) => [tool: string, input: object, output: string]>([
  ['commandExecution', ({ command, aggregatedOutput }) => ['shell', { command }, string(aggregatedOutput)]],
  ['fileChange', ({ changes, status }) => ['edit', { changes }, string(status)]],
  ['webSearch', ({ query }) => ['web_search', { query }, '']],
  ['imageView', ({ path }) => ['view_image', { path }, '']],
  [
    'imageGeneration',
    ({ revisedPrompt, savedPath }) => ['generate_image', { prompt: revisedPrompt }, string(savedPath)],
  ],
  ['sleep', ({ durationMs }) => ['sleep', { durationMs }, '']],
  ['collabAgentToolCall', ({ tool, prompt, status }) => [string(tool), { prompt }, string(status)]],
  [
    'mcpToolCall',
    (item) => [
      `mcp__${string(item.server)}__${string(item.tool)}`,
      record(item.arguments),
      string(record(item.error).message) || textOf(item.result),
    ],
  ],
]);

const JOURNAL_CALL = /"payload":\{"type":"(function|custom_tool)_call(_output)?"/;

/** Turns one turn's items into its transcript. */
export class Items {
  finalAnswer = '';
  private streamed?: unknown;
  /** Where each call was first seen. It is shown from there only. */
  private readonly sources = new Map<string, 'item' | 'journal'>();
  private readonly unanswered = new Map<string, Loose>();

  /** @param journal The session's own record. A call that the tool refuses, or has no kind of item for, is only there. */
  constructor(
    private readonly turn: Turn,
    private readonly journal?: GrowingLogs,
  ) {}

  onText({ itemId, delta }: Loose): void {
    this.streamed = itemId;
    this.turn.text(string(delta));
  }

  onItem(item: Loose, isCompleted: boolean): void {
    const { turn } = this;
    const id = string(item.id);
    if (isCompleted) this.onCompleted(item);
    else this.catchUp(id);
    const call = CALLS.get(item.type)?.(item);
    if (!call || this.sources.get(id) === 'journal') return;
    const [tool, input, output] = call;
    if (!this.sources.has(id)) turn.call(id, tool, input);
    this.sources.set(id, 'item');
    if (isCompleted) turn.result(id, output, item.status === 'failed' || item.status === 'declined');
  }

  /** @param starting The item that is being announced, which the journal may hold already. */
  catchUp(starting?: string): void {
    for (const { payload } of this.journal?.addedToKnown(JOURNAL_CALL) ?? []) {
      const { call_id, name, output } = record(payload);
      const id = string(call_id);
      const call = this.unanswered.get(id);
      if (output === undefined && name) this.unanswered.set(id, record(payload));
      else if (call && this.unanswered.delete(id) && id !== starting && !this.sources.has(id))
        this.show(id, call, output);
    }
  }

  private show(id: string, { namespace, name, arguments: json, input }: Loose, output: unknown): void {
    const tool = [namespace, name].map(string).filter(Boolean).join('__');
    const text = textOf(output);
    this.sources.set(id, 'journal');
    this.turn.call(id, tool, record(documentIn(string(json)) ?? { input: input ?? json }));
    this.turn.result(id, text, /^(unsupported (custom tool )?call|failed to parse function arguments)/.test(text));
  }

  private onCompleted({ type, id, text, phase }: Loose): void {
    if (type === 'contextCompaction') this.turn.compacted();
    if (type === 'plan') this.turn.text(string(text));
    if (type !== 'agentMessage') return;
    if (this.streamed !== id) this.turn.text(string(text));
    if (phase !== 'commentary') this.finalAnswer = string(text);
  }
}
