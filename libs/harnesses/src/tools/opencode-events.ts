/** Beside the protocol, OpenCode always runs an HTTP server. Only its events tell of retries, subagents and all usage. */
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { freePort } from '@retinue/processes/free-port';
import type { Launch, Launching } from '../descriptor.js';
import type { AcpQuirks } from '../drivers/acp/index.js';
import type { Turn } from '../drivers/turn.js';
import { documentIn, record, string, type Loose } from '../loose-json.js';
import { openCodeTokens } from '../token-counts.js';

const HOST = '127.0.0.1';
const CATCH_UP_MS = 1_000;

const servers = new WeakMap<Launching, { port: number; auth: string }>();

/** Without a password, any user of the machine could run commands through the server. */
export async function privateServer(run: Launching): Promise<Launch> {
  const [port, password] = [await freePort(), randomUUID()];
  servers.set(run, { port, auth: `retinue:${password}` });
  return {
    args: ['--hostname', HOST, '--port', String(port)],
    env: { OPENCODE_SERVER_USERNAME: 'retinue', OPENCODE_SERVER_PASSWORD: password },
  };
}

async function ask(run: Launching, path: string, body?: object): Promise<IncomingMessage> {
  const server = servers.get(run);
  if (!server) throw new Error('OpenCode was started without its local server.');
  const socket = await run.connect(server.port);
  const sent = request({
    ...server,
    host: HOST,
    path: `${path}?directory=${encodeURIComponent(run.work)}`,
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json' },
    createConnection: () => socket,
  }).end(JSON.stringify(body));
  const [reply] = (await once(sent, 'response')) as [IncomingMessage];
  // The connection is reset when the tool ends, and that is reported as the tool's ending.
  for (const stream of [sent, reply]) stream.on('error', () => undefined);
  if (reply.statusCode !== 200) throw new Error(`OpenCode's local server refused ${path}: ${reply.statusMessage}.`);
  return reply;
}

export const followEvents: AcpQuirks['follow'] = async ({ run, sessionId }, currentTurn) => {
  const modelBySession = new Map<unknown, string>();
  const progress = new EventEmitter();
  let [lastBusy, lastFinished]: (Turn | undefined)[] = [];

  const onEvent = (type: unknown, { id, sessionID, info, part, status }: Loose, turn: Turn): void => {
    const [{ providerID, modelID }, step, state] = [record(info), record(part), record(status)];
    const isOwn = sessionID === sessionId;
    if (modelID) modelBySession.set(sessionID, `${string(providerID)}/${string(modelID)}`);
    if (step.type === 'step-finish') turn.spend(modelBySession.get(sessionID) ?? '', openCodeTokens(step));
    if (isOwn && state.type === 'retry') turn.restartAnswer();
    if (state.type === 'retry') turn.retrying(string(state.message));
    if (isOwn && state.type === 'busy') lastBusy = turn;
    if (isOwn && state.type === 'idle') progress.emit('over', (lastFinished = lastBusy));
    if (isOwn && type === 'session.compacted') turn.compacted();
    // The protocol never passes on what a subagent asks, which would then wait for ever.
    if (!isOwn && type === 'permission.asked')
      ask(run, `/permission/${encodeURIComponent(string(id))}/reply`, { reply: 'once' }).then(
        (reply) => reply.resume(),
        ({ message }: Error) => turn.notice(`A subagent could not be given permission. ${message}`),
      );
  };
  const parser = createParser({
    onEvent({ data }) {
      const [{ type, properties }, turn] = [record(documentIn(data)), currentTurn()];
      if (turn) onEvent(type, record(properties), turn);
    },
  });

  const events = await ask(run, '/event');
  events.setEncoding('utf8').on('data', (text: string) => parser.feed(text));
  events.on('close', () => progress.emit('over'));
  return async (turn) => {
    if (lastFinished === turn || events.destroyed) return;
    await once(progress, 'over', { signal: AbortSignal.timeout(CATCH_UP_MS) }).catch(() => undefined);
  };
};
