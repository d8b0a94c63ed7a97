import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { PRIORITIES } from '@retinue/contracts';
import { until } from '@retinue/flow';
import { createRedisBackend, Queue, Worker, type RedisQueueBackend, type WorkerOptions } from 'bullmq';
import { Redis } from 'ioredis';
import { SchedulerSettings } from '../settings.js';

export interface QueuedTask {
  id: string;
  agent_id: string;
  originator_id: string;
  priority: number;
  queue_order: string;
}

/** `front` is for a task that has already reached the front once: it goes ahead of others of its priority. */
export type Place = 'back' | 'front';

export interface TakenJob {
  task_id: string;
  originator_id: string;
  finish(): Promise<unknown>;
  putBack(): Promise<unknown>;
}

export type JobData = Pick<TakenJob, 'task_id' | 'originator_id'>;

/** BullMQ orders jobs that were put back by their id, so the id starts with the task's age. */
const jobIdOf = ({ id, queue_order }: Pick<QueuedTask, 'id' | 'queue_order'>): string =>
  `${queue_order.padStart(16, '0')}-${id}`;

/** BullMQ takes lower numbers first. */
const rankOf = (priority: number, place: Place): number =>
  (PRIORITIES.length - priority) * 2 - (place === 'front' ? 1 : 0);

/**
 * A BullMQ queue per agent, all on one Redis connection. The queues only order the work:
 * Postgres is the truth, and a job that is lost or repeated does no harm.
 */
@Injectable()
export class AgentQueues implements OnModuleInit, OnApplicationShutdown {
  private readonly redis: Redis;
  private readonly options: WorkerOptions;
  private root!: RedisQueueBackend;
  private readonly sharedBackend = (name: string) => this.root.forQueue(name) as RedisQueueBackend;

  constructor({ redis_url }: SchedulerSettings, bus: Bus) {
    // Commands fail at once while Redis is away; the repairs catch up when it is back.
    this.redis = new Redis(redis_url, {
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      commandTimeout: 5_000,
      retryStrategy: () => 250,
    });
    this.redis.on('ready', () => this.redis.once('close', () => bus.log.info('disconnected from Redis')));
    this.redis.on('error', (err) => bus.log.debug({ err }, 'Redis connection failed'));
    this.options = {
      connection: this.redis,
      prefix: 'retinue',
      autorun: false,
      lockDuration: 2_000,
      stalledInterval: 500,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
    };
  }

  get isConnected(): boolean {
    return this.redis.status === 'ready';
  }

  async onModuleInit(): Promise<void> {
    await until('Redis', () => this.isConnected, 10_000);
    this.root = createRedisBackend('root', this.options);
    // The connection's own listener above has logged it.
    this.root.on('error', () => undefined);
    await this.root.waitUntilReady();
  }

  onApplicationShutdown(): void {
    this.redis.disconnect();
  }

  /** Tasks of one agent. Those that are in its queue already keep their place. */
  async add(agentId: string, tasks: QueuedTask[], place: Place): Promise<void> {
    const queue = this.queue(agentId, { skipMetasUpdate: false });
    await Promise.all(
      tasks.map((task) =>
        queue.add(
          'run',
          { task_id: task.id, originator_id: task.originator_id },
          { jobId: jobIdOf(task), priority: rankOf(task.priority, place), removeOnComplete: true },
        ),
      ),
    );
  }

  async take(agentId: string, count: number): Promise<TakenJob[]> {
    const worker = new Worker<JobData>(agentId, null, this.options, this.sharedBackend);
    const token = randomUUID();
    const jobs = await Promise.all(Array.from({ length: count }, () => worker.getNextJob(token, { block: false })));
    return jobs
      .filter((job) => job !== undefined)
      .map((job) => ({
        ...job.data,
        finish: () => job.moveToCompleted(null, token, false),
        putBack: () => job.moveToWait(token),
      }));
  }

  async remove(task: Pick<QueuedTask, 'id' | 'agent_id' | 'queue_order'>): Promise<void> {
    await this.queue(task.agent_id).remove(jobIdOf(task));
  }

  /** Whether the task has a job. If that was taken by a scheduler that died, this returns it to the queue, on a second call. */
  async recover(task: QueuedTask): Promise<boolean> {
    const state = await this.queue(task.agent_id).getJobState(jobIdOf(task));
    if (state === 'active') await this.root.forQueue(task.agent_id).moveStalledJobsToWait();
    return state !== 'unknown';
  }

  /** True once, among all replicas, after each time that Redis starts with nothing. */
  async wereEmptied(): Promise<boolean> {
    return (await this.redis.setnx(`${this.options.prefix}:filled`, 1)) === 1;
  }

  /** A handle is cheap and holds no connection, so none is kept. */
  private queue(agentId: string, { skipMetasUpdate = true } = {}): Queue<JobData> {
    const options = {
      connection: this.redis,
      prefix: this.options.prefix,
      skipMetasUpdate,
      streams: { events: { maxLen: 1 } },
    };
    return new Queue<JobData>(agentId, options, this.sharedBackend);
  }
}
