/** Gemini CLI says nothing of each model call's usage, of a call that it refuses, or of a server that fails. Its files do. */
import type { Launching } from '../descriptor.js';
import type { AcpQuirks } from '../drivers/acp/index.js';
import { GrowingLogs } from '../drivers/growing-logs.js';
import type { Turn } from '../drivers/turn.js';
import { count, record, records, string, type Loose } from '../loose-json.js';

export const DEBUG_LOG = 'debug.log';

const MESSAGE = /^\{"id":/;
const SERVER_FAILED = /\[MCP \w+\] (?:Error during discovery for )?MCP server '([^']+)'(?:: | )(.*)/g;

class Journal {
  private readonly openedAt = Date.now();
  /** A message is written again each time that it grows. */
  private readonly counted = new Set<unknown>();
  private readonly shownCalls = new Set<unknown>();
  private readonly inputs = new Map<unknown, Loose>();
  private hasReadLog = false;
  private isBehind = true;

  constructor(
    private readonly run: Launching,
    private readonly chats: GrowingLogs,
  ) {}

  /** The files are read as a model call ends, and before whatever follows it. */
  beforeUpdate(turn: Turn, { sessionUpdate, toolCallId }: Loose): void {
    if (toolCallId) this.shownCalls.add(toolCallId);
    if (sessionUpdate === 'available_commands_update') return;
    const endsCall = sessionUpdate === 'usage_update';
    if (endsCall || this.isBehind) this.tell(turn, this.chats.addedToKnown(MESSAGE));
    this.isBehind = endsCall;
  }

  async catchUp(turn: Turn): Promise<void> {
    this.tell(turn, await this.chats.added(MESSAGE));
  }

  private tell(turn: Turn, messages: Loose[]): void {
    const log = this.hasReadLog ? '' : this.run.readSaved(`${this.run.home}/${DEBUG_LOG}`);
    for (const [, name, why] of log.matchAll(SERVER_FAILED)) turn.lacksServer(name!, why!.slice(0, 500));
    this.hasReadLog = true;
    for (const message of messages.filter(({ timestamp }) => Date.parse(string(timestamp)) >= this.openedAt)) {
      this.spend(turn, message);
      for (const { id, args } of records(message.toolCalls))
        if (!this.shownCalls.has(id)) this.inputs.set(id, record(args));
      for (const { functionResponse } of records(message.content)) this.showRefusal(turn, record(functionResponse));
    }
  }

  private spend(turn: Turn, { id, model, tokens }: Loose): void {
    if (!tokens || this.counted.has(id)) return;
    this.counted.add(id);
    const { input, output, cached, thoughts } = record(tokens);
    const cacheRead = count(cached);
    turn.spend(string(model), { input: count(input) - cacheRead, output: count(output) + count(thoughts), cacheRead });
  }

  private showRefusal(turn: Turn, { id, name, response }: Loose): void {
    const [input = {}, { error }] = [this.inputs.get(id), record(response)];
    this.inputs.delete(id);
    if (!error || this.shownCalls.has(id)) return;
    this.shownCalls.add(id);
    turn.call(string(id), string(name), input);
    turn.result(string(id), string(error), true);
  }
}

const journals = new WeakMap<Launching, Journal>();

export const followJournal: AcpQuirks['follow'] = async ({ run }) => {
  const journal = new Journal(run, await GrowingLogs.fromNow(run, `${run.home}/tmp`, /\/chats\/.+\.jsonl$/));
  journals.set(run, journal);
  return (turn) => journal.catchUp(turn);
};

export const readJournal: AcpQuirks['onNotification'] = (_, { update }, { run, turn }) => {
  journals.get(run)?.beforeUpdate(turn, record(update));
  if (record(record(update)._meta).retry) turn.restartAnswer();
  return false;
};
