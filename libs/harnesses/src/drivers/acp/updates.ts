import { items, record, records, string, textOf, type Loose } from '../../loose-json.js';
import type { Turn } from '../turn.js';
import type { AcpQuirks } from './index.js';

/** How long a call without its input is held back, in case an update brings it. */
const INPUT_PATIENCE_MS = 200;

const isEmpty = (value: Loose): boolean => Object.keys(value).length === 0;

function contentText({ content }: Loose): string {
  return records(content)
    .map((part) => (part.type === 'diff' ? `Changed ${string(part.path)}` : textOf(part.content)))
    .join('\n');
}

/** Some tools send no input, but show it as JSON text, as a diff, or only in the title. */
function shownInput(call: Loose): Loose {
  const { path, oldText, newText } = records(call.content).find(({ type }) => type === 'diff') ?? {};
  if (path) return { path, oldText, newText };
  try {
    return record(JSON.parse(contentText(call)));
  } catch {
    return { title: call.title };
  }
}

/** A title is often a sentence, or a whole command. */
function toolName({ name, title, kind }: Loose): string {
  const word = /^([\w./-]+)(?::|$)/.exec(string(title))?.[1];
  return string(name) || word || (kind !== 'other' && string(kind)) || string(title) || 'tool';
}

/** The kind of an update, which tools spell in several ways, and its fields. */
export function readUpdate(params: Loose): { kind: string; update: Loose } {
  const outer = record(params.update);
  const named = string(outer.sessionUpdate ?? outer.session_update ?? outer.type);
  const [kind = '', update] = named ? [named, outer] : (Object.entries(outer)[0] ?? []);
  return { kind: kind.toLowerCase().replaceAll(/[_-]/g, ''), update: record(update) };
}

/** Turns one turn's session updates into its transcript. Each tool call is reported once and closed once. */
export class Updates {
  /** By id: what is known of each call so far. */
  private readonly calls = new Map<string, { fields: Loose; name: string; state: 'held' | 'open' | 'closed' }>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly turn: Turn,
    private readonly quirks: Pick<AcpQuirks, 'retryNotice' | 'inputComesLate'>,
  ) {}

  receive(params: Loose): void {
    const { kind, update } = readUpdate(params);
    if (kind === 'toolcall' || kind === 'toolcallupdate') return this.onCall(update);
    if (kind !== 'agentmessagechunk' && kind !== 'agentthoughtchunk') return this.onAside(kind, update);
    const text = string(record(update.content).text);
    if (text && !this.quirks.inputComesLate) this.reportHeld();
    const cause = this.quirks.retryNotice?.exec(text)?.[1];
    if (!cause) return this.turn[kind === 'agentmessagechunk' ? 'text' : 'thinking'](text);
    this.turn.restartAnswer();
    this.turn.retrying(cause);
  }

  reportHeld(): void {
    clearTimeout(this.timer);
    for (const id of this.calls.keys()) this.report(id);
  }

  /** The kinds that are left out repeat the prompt, or describe the session for an editor's screen. */
  private onAside(kind: string, { entries, title, description, status, error }: Loose): void {
    const { turn } = this;
    if (kind === 'plan') turn.planned(records(entries).map((entry) => [string(entry.content), string(entry.status)]));
    if (kind === 'notice') turn.notice([title, description].map(string).filter(Boolean).join('\n'));
    if (kind !== 'compactionupdate') return;
    if (status === 'completed') turn.compacted();
    if (status === 'failed') turn.compactionFailed(string(error));
  }

  private onCall(update: Loose): void {
    const id = string(update.toolCallId ?? update.tool_call_id);
    const call = this.calls.get(id) ?? { fields: {}, name: toolName(update), state: 'held' };
    // Some providers number their calls from one in each reply.
    if (call.state === 'closed' && update.sessionUpdate !== 'tool_call') return;
    if (call.state === 'closed') Object.assign(call, { name: toolName(update), state: 'held' });
    this.calls.set(id, call);

    const isOver = update.status === 'completed' || update.status === 'failed';
    // The content of the last update is the output, and not the input that earlier ones showed.
    Object.assign(call.fields, update, isOver && call.fields.content ? { content: call.fields.content } : {});
    const { inputComesLate } = this.quirks;
    const hasInput = inputComesLate
      ? call.fields.status !== 'pending' && 'rawInput' in call.fields
      : !isEmpty(this.inputOf(call.fields));
    if (isOver || hasInput) this.report(id);
    if (isOver) {
      const shown = items(update.content).length > 0 ? contentText(update) : '';
      this.turn.result(id, shown || textOf(update.rawOutput ?? update.output), update.status === 'failed');
      Object.assign(call, { fields: {}, state: 'closed' });
    } else if (call.state === 'held' && !inputComesLate) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.reportHeld(), INPUT_PATIENCE_MS);
    }
  }

  private inputOf({ rawInput, raw_input, input, parameters }: Loose): Loose {
    return record(rawInput ?? raw_input ?? input ?? parameters);
  }

  private report(id: string): void {
    const call = this.calls.get(id)!;
    if (call.state !== 'held') return;
    call.state = 'open';
    const input = this.inputOf(call.fields);
    this.turn.call(id, call.name, isEmpty(input) ? shownInput(call.fields) : input);
  }
}
