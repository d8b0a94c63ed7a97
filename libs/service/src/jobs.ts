import { Field, text, type ServiceName } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import type { Logger } from '@retinue/observability';
import type { Job, Queue, Worker } from 'bullmq';
import { refuseClusterMode } from './redis-mode.js';
import type { Sweep } from './sweep.js';

const PREFIX = 'retinue-jobs';
const CONCURRENCY = 20;
const RECONNECT_MS = 250;
const ATTEMPTS = 6;
const FIRST_RETRY_MS = 500;
const PATIENCE_MS = 2_000;

export class JobsSettings {
  @Field(text()) redis_url!: string;
}

export interface DelayedJob<Data> {
  /**
   * Has some replica do the work after the delay. While a job with this key waits or runs, adding another does nothing,
   * so a key should name the row and the time at which it is due.
   * It never fails: if Redis is away, the sweep adds the job again from its row.
   */
  add(data: Data, when: { delayMs: number; key?: string }): Promise<void>;
}

/**
 * Work that is due later, on one BullMQ queue for each service. A job only wakes a replica: the row behind it says
 * whether the work is still due, so a job that is early or repeated does no harm, and the sweep replaces a lost one.
 */
export class Jobs {
  private readonly work = new Map<string, (data: never) => unknown>();
  private readonly intervals = new Map<string, number>();
  private worker?: Worker;

  private constructor(
    private readonly queue: Queue,
    private readonly createWorker: (process: (job: Job) => Promise<void>) => Worker,
    private readonly log: Logger,
  ) {}

  static async open(service: ServiceName, { redis_url }: JobsSettings, log: Logger): Promise<Jobs> {
    // BullMQ is loaded here so that services without Redis do not hold it in memory.
    const bullmq = await import('./bullmq.js');
    const connection = { url: redis_url, retryStrategy: () => RECONNECT_MS };
    const onError = (err: unknown): void => log.debug({ err }, 'jobs cannot reach Redis');
    const queue = new bullmq.Queue(service, {
      prefix: PREFIX,
      connection: { ...connection, enableOfflineQueue: false },
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 100 } },
    }).on('error', onError);
    const { client } = queue.getBackend();
    if (await settlesWithin(client, PATIENCE_MS)) await refuseClusterMode(await client);
    const options = { prefix: PREFIX, connection, concurrency: CONCURRENCY };
    return new Jobs(queue, (process) => new bullmq.Worker(service, process, options).on('error', onError), log);
  }

  /** Declares a kind of job, in a constructor or in `onModuleInit`. Work that fails is tried again a few times. */
  delayed<Data>(name: string, work: (data: Data) => unknown): DelayedJob<Data> {
    this.declare(name, work);
    return {
      add: async (data, { delayMs, key }) => {
        const adding = this.queue
          .add(name, data, {
            delay: Math.max(0, Math.ceil(delayMs)),
            jobId: key && encodeURIComponent(`${name} ${key}`),
            attempts: ATTEMPTS,
            backoff: { type: 'exponential', delay: FIRST_RETRY_MS },
          })
          .catch((err: unknown) => this.log.warn({ err, job: name }, 'job left for the sweep'));
        // Until it has first reached Redis, BullMQ waits and does not fail.
        await settlesWithin(adding, PATIENCE_MS);
      },
    };
  }

  /** Declares work that one replica does at each interval. */
  repeating(name: string, everyMs: number, work: () => unknown): void {
    this.declare(name, work);
    this.intervals.set(name, everyMs);
  }

  /** Redis may come back empty, so the sweep runs whenever it is reached again. */
  start(sweep: Sweep): void {
    sweep.add('schedule repeating jobs', () => this.scheduleRepeatingWithin(PATIENCE_MS));
    this.worker = this.createWorker(async ({ name, data }) => {
      const work = this.work.get(name);
      if (!work) throw new Error('This release has no such job.');
      await work(data as never);
    }).on('failed', (job, err) => this.log.warn({ err, job: job?.name }, 'job failed'));
    this.queue.getBackend().on('ready', () => sweep.runNow());
  }

  /** Takes no new job, and gives those in hand a moment to finish. */
  async stopWorking(): Promise<void> {
    if (this.worker) await settlesWithin(this.worker.close(), PATIENCE_MS);
  }

  async close(): Promise<void> {
    await settlesWithin(this.queue.close(), PATIENCE_MS);
  }

  private declare(name: string, work: (data: never) => unknown): void {
    if (this.work.has(name)) throw new Error(`Two jobs are named "${name}". Rename one.`);
    this.work.set(name, work);
  }

  private async scheduleRepeatingWithin(timeoutMs: number): Promise<void> {
    const scheduling = this.scheduleRepeating();
    if (await settlesWithin(scheduling, timeoutMs)) await scheduling;
  }

  private async scheduleRepeating(): Promise<void> {
    const scheduled = await this.queue.getJobSchedulers();
    for (const { key } of scheduled) if (!this.intervals.has(key)) await this.queue.removeJobScheduler(key);
    for (const [name, every] of this.intervals) {
      if (!scheduled.some((found) => found.key === name && Number(found.every) === every))
        await this.queue.upsertJobScheduler(name, { every }, { name });
    }
  }
}
