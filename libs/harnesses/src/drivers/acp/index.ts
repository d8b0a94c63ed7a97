import type { Launching } from '../../descriptor.js';
import type { Loose } from '../../loose-json.js';
import type { Protocol } from '../driver.js';
import type { Tokens, Turn } from '../turn.js';

/** What a quirk can see and do. */
export interface AcpContext {
  run: Launching;
  turn: Turn;
  sessionId: string;
  /** The chosen model, or else the one that the tool says is current. */
  model: string;
}

/** Where a tool departs from the Agent Client Protocol. With none of these, the driver speaks it plainly. */
export interface AcpQuirks {
  /** Picks the parameters of `authenticate` from the methods on offer. Few tools need the call. */
  authenticate?: (methodIds: string[], run: Launching) => object;
  /** The tool's own extensions to ask for, in `initialize`. */
  clientMeta?: object;
  /** More parameters for the call that opens the session, new or old. */
  sessionParams?: (run: Launching) => object;
  /** Options to set before the first prompt. A refusal fails the run. */
  options?: Record<string, string>;
  /** Settings that `launch` has passed already. */
  launched?: ('model' | 'thinkingLevel' | 'mcp')[];
  /** Its models are chosen with `session/set_model`, although its sessions have an option for them too. */
  setsModelByCall?: true;
  /** It takes remote MCP servers, though it declares none. */
  takesRemoteServers?: true;
  /** Choosing a model drops the session's MCP servers, which resuming it brings back. */
  losesServersWithModel?: true;
  /** It connects to its MCP servers behind the session, and says with these notifications that it has begun and ended. */
  serverStart?: { begun: string; ended: string };
  /** Matches its refusal to resume a session that an earlier process still holds, which passes in some seconds. */
  sessionIsHeld?: RegExp;
  /** Sees what the tool prints to stderr during a turn. */
  onStderr?: (text: string, context: AcpContext) => void;
  /** Sees the prompt's reply, or the words of its error, before the driver does, and may end the turn itself. */
  judge?: (ending: { reply?: Loose; error?: string }, context: AcpContext) => void;
  /** How a model's advertised value is shown and stored. */
  modelId?: (value: string) => string;
  /** The session's real id, if the reply that opened it can name another. */
  sessionIdIn?: (reply: Loose) => string;
  /** More parameters for the prompt, given its blocks. */
  promptParams?: (prompt: object[]) => object;
  /** It is known to send nothing of a turn after the prompt's reply, so there is no need to wait for that. */
  endsWithReply?: true;
  /** A call's first updates hold only part of its input, and one with all of it comes as the call starts. */
  inputComesLate?: true;
  /** A permission request that must be refused, as it is really a question or changes the user's settings. */
  refuses?: (toolCall: Loose) => boolean;
  /** Sees each notification of a turn first. Returns true if it has dealt with it. */
  onNotification?: (method: string, params: Loose, context: AcpContext) => boolean;
  /** Matches the text, or the line of stderr, that announces a retried model request. Its first group is the cause. */
  retryNotice?: RegExp;
  /** The usage in a prompt's reply covers all of this process's turns. */
  usageIsCumulative?: true;
  /** A fuller account of the usage in a prompt's reply, where it holds one. */
  usageByModel?: (reply: Loose) => [model: string, tokens: Tokens][];
  /** Follows a source outside the protocol, of usage for one, from the moment that the session is open. */
  follow?: (context: AcpContext, currentTurn: () => Turn | undefined, exited: AbortSignal) => Promise<CatchUp | void>;
}

/** Resolves once the turn has been told all that a followed source holds of it. */
export type CatchUp = (turn: Turn, isComplete: boolean) => Promise<void>;

/** The SDK is loaded on first use: the services read descriptors too, and never need it. */
export const acp = (quirks: AcpQuirks = {}): Protocol => ({
  name: 'acp',
  isLongLived: true,
  connect: async (channel, run) => new (await import('./acp-driver.js')).AcpDriver(channel, run, quirks),
});
