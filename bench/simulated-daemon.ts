import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { allPages } from '@retinue/client';
import { LINK_PROTOCOL, VERSION, type Dispatch, type Downlink, type RunRecord } from '@retinue/contracts';
import { until, type Stack } from '@retinue/testing';
import pMap from 'p-map';
import { pino } from 'pino';
import { Link } from '../services/runtime-daemon/src/link/link.js';

const HEARTBEAT_MS = 5_000;
const MESSAGES_PER_REPORT = 20;
const LINE = 'The tool has read the file, and goes on to the next step of its task. ';

/** Emits a run's prompt once the server has stored its ending. */
export const closedRuns = new EventEmitter().setMaxListeners(0);

/** A run's reports. Its prompt is "hold", which never ends, or "<number of messages> <anything>". */
function* reportsOf({ prompt }: Dispatch): Generator<RunRecord[]> {
  yield [{ started: { work_dir: '/simulated', isolation: 'bubblewrap' } }, { session_id: randomUUID() }];
  if (prompt === 'hold') return;
  const message = (): RunRecord => ({ message: { type: 'text', content: LINE } });
  let left = Number.parseInt(prompt);
  for (; left > MESSAGES_PER_REPORT; left -= MESSAGES_PER_REPORT)
    yield Array.from({ length: MESSAGES_PER_REPORT }, message);
  const usage = [
    { model: 'simulated', input_tokens: 900, output_tokens: 80, cache_read_tokens: 0, cache_write_tokens: 0 },
  ];
  yield [...Array.from({ length: left }, message), { ended: { status: 'completed', result: 'Done.', usage } }];
}

/** An enrolled machine on the daemon's own link, through the gateway. It reports runs without starting any process. */
class SimulatedDaemon {
  private readonly link: Link;
  private readonly bootId = randomUUID();
  private readonly runs = new Map<string, { prompt: string; reports: Generator<RunRecord[]> }>();
  private heartbeat?: NodeJS.Timeout;

  constructor(
    server_url: string,
    readonly machineId: string,
    credentials: string,
    private readonly slots: number,
  ) {
    const ignore = (): void => undefined;
    this.link = new Link(
      { server_url, allow_insecure_http: false },
      { machine_id: machineId, credentials: credentials },
      pino({ level: 'error' }),
      {
        connected: () => this.sendStatus(),
        refused: console.error,
        run: (dispatch) => this.start(dispatch),
        ack: (ack) => this.goOn(ack),
        cancel: ignore,
        question: ({ id }) => this.link.send(`answer.${id}`, { text: '{"models":[]}', last: true }),
        ping: ignore,
        sweep: ignore,
        sync: ignore,
      },
    );
    this.link.open();
  }

  stop(): Promise<void> {
    clearTimeout(this.heartbeat);
    return this.link.close();
  }

  private start(dispatch: Dispatch): void {
    if (this.runs.has(dispatch.task_id)) return;
    this.runs.set(dispatch.task_id, { prompt: dispatch.prompt, reports: reportsOf(dispatch) });
    this.goOn({ task_id: dispatch.task_id, stored: 0, closed: false });
  }

  private goOn({ task_id, stored, closed }: Downlink['ack']): void {
    const run = this.runs.get(task_id);
    if (!run) return;
    if (closed) {
      this.runs.delete(task_id);
      closedRuns.emit(run.prompt);
    }
    const next = run.reports.next();
    if (!next.done) this.link.send('report', { task_id, offset: stored, records: next.value });
  }

  private sendStatus(): void {
    this.link.send('status', {
      protocol: LINK_PROTOCOL,
      version: VERSION,
      boot_id: this.bootId,
      connection: this.link.connectionId,
      sent_at: Math.round(performance.now()),
      heartbeat_ms: HEARTBEAT_MS,
      accepting: true,
      device_info: 'simulated',
      max_concurrent_tasks: this.slots,
      tools: [{ provider: 'claude', host: this.machineId, metadata: { isolation: 'bubblewrap' } }],
      held: [...this.runs.keys()],
    });
    clearTimeout(this.heartbeat);
    this.heartbeat = setTimeout(() => this.sendStatus(), HEARTBEAT_MS);
  }
}

export interface Fleet {
  runtimeIds: string[];
  stop(): Promise<unknown>;
}

export async function simulateFleet(stack: Stack, size: number, slots: number): Promise<Fleet> {
  const { api } = stack.owner;
  const daemons = await pMap(
    Array.from({ length: size }),
    async () => {
      const { id, credentials } = await api.enrolMachine({ daemon_id: randomUUID(), name: 'simulated' });
      return new SimulatedDaemon(stack.url, id, credentials, slots);
    },
    { concurrency: 2 },
  );
  const machineIds = new Set(daemons.map(({ machineId }) => machineId));
  const runtimes = await until('the simulated runtimes', async () => {
    const own = (await allPages(api.listRuntimes)).filter(({ machine_id }) => machineIds.has(machine_id));
    return own.length === size && own;
  });
  return {
    runtimeIds: runtimes.map(({ id }) => id),
    stop: () => Promise.all(daemons.map((daemon) => daemon.stop())),
  };
}
