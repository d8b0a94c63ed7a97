import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { PRIORITIES } from '@retinue/contracts';
import { until } from '@retinue/flow';
import { refuseClusterMode } from '@retinue/service';
import { Store } from '@retinue/store';
import { createRedisBackend, Queue, type RedisQueueBackend } from 'bullmq';
import { Redis } from 'ioredis';
import pMap from 'p-map';
import { SchedulerSettings } from '../settings.js';
import { inTurns } from './fair-share.js';
import {
  readFirstOfQueues,
  readNextOfConversations,
  readReadyTasks,
  type QueueKey,
  type ReadyTask,
} from './run-queue.queries.js';

const PREFIX = 'retinue:lines';
/** A rebuild restores this many tasks of a queue. The next one follows when they have gone. */
const REBUILD_SIZE = 500;
/** Redis answers writes with the first when it cannot save to its disk, and with the second when its memory is full. */
const REFUSES_WRITES = /\b(MISCONF|OOM)\b/;

type Place = Pick<ReadyTask, 'id' | 'agent_id' | 'originator_id' | 'queue_order'>;

/** The id of a job starts with its task's age, which `put` relies on. */
const jobIdOf = ({ id, queue_order }: Place): string => `${queue_order.padStart(16, '0')}-${id}`;

/**
 * Holds ready tasks in order, by priority and then by age, as one BullMQ queue for each agent and person on one Redis
 * connection. A job is read without a lock and removed once its task has left the queue in Postgres, which is the truth.
 * So a replica that dies strands no job, a repeated job does no harm, and a lost one is put back.
 */
@Injectable()
export class RunQueue implements OnModuleInit, OnApplicationShutdown {
  private readonly redis: Redis;
  private root!: RedisQueueBackend;
  /** While Redis refuses writes its queues fall behind, so they are read from Postgres. */
  private isBehind = false;

  constructor(
    private readonly store: Store,
    { redis_url }: SchedulerSettings,
    private readonly bus: Bus,
  ) {
    // Commands fail at once while Redis is away, and the sweep catches up when it is back.
    this.redis = new Redis(redis_url, {
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      commandTimeout: 5_000,
      retryStrategy: () => 250,
    });
    this.redis.on('ready', () => this.redis.once('close', () => bus.log.info('disconnected from Redis')));
    this.redis.on('error', (err) => bus.log.debug({ err }, 'Redis connection failed'));
  }

  get isConnected(): boolean {
    return this.redis.status === 'ready';
  }

  async onModuleInit(): Promise<void> {
    await until('Redis', () => this.isConnected, 10_000);
    await refuseClusterMode(this.redis);
    const options = { connection: this.redis, prefix: PREFIX };
    this.root = createRedisBackend('root', options);
    // The connection's own listener has logged the error.
    this.root.on('error', () => undefined);
    await this.root.waitUntilReady();
  }

  onApplicationShutdown(): void {
    this.redis.disconnect();
  }

  /**
   * Gives the next task of each conversation its place, if it is ready. Call it after a commit: of two commits that
   * together make a task ready, the later one then sees it.
   */
  async addNextOf(conversationIds: string[]): Promise<void> {
    await this.put(await readNextOfConversations(this.store, [...new Set(conversationIds)]));
  }

  /** Reads an agent's next tasks in turn, so many from each person's queue. */
  async first(agent_id: string, counts: Map<string, number>): Promise<ReadyTask[]> {
    const reads = [...counts].map(([originator_id, count]) => this.firstOf({ agent_id, originator_id }, count));
    return inTurns(await Promise.all(reads));
  }

  /** Reads the first tasks that can start while a prompt's provider is away. */
  async firstSelfContained(agent_id: string, people: string[], count: number): Promise<ReadyTask[]> {
    const queues = await Promise.all(
      people.map((originator_id) => this.peek({ agent_id, originator_id }, REBUILD_SIZE)),
    );
    return inTurns(queues.map((tasks) => tasks.filter((task) => task.is_self_contained))).slice(0, count);
  }

  async remove(tasks: Place[]): Promise<void> {
    await this.write(tasks.map((task) => this.queueOf(task).remove(jobIdOf(task))));
  }

  /**
   * Rebuilds each queue that lacks its first task, which later tasks would otherwise overtake. Queues that stand still
   * are left alone, except that one replica checks them all after Redis has started with nothing or has refused writes.
   */
  async mend(): Promise<void> {
    const wasEmptied = (await this.redis.setnx(`${PREFIX}:filled`, 1)) === 1;
    const mayAllLack = wasEmptied || this.isBehind;
    this.isBehind = false;
    const mendQueueOf = async (first: ReadyTask): Promise<void> => {
      if (!(await this.queueOf(first).getJob(jobIdOf(first)))) await this.rebuild(first);
    };
    await pMap(await readFirstOfQueues(this.store, !mayAllLack), mendQueueOf, { concurrency: 4 });
  }

  /** The caller knows of `count` tasks that are ready, so fewer means lost jobs. */
  private async firstOf(key: QueueKey, count: number): Promise<ReadyTask[]> {
    const tasks = await this.peek(key, count);
    if (tasks.length === count) return tasks;
    await this.rebuild(key);
    return this.peek(key, count);
  }

  private async rebuild(key: QueueKey): Promise<void> {
    await this.put(await readReadyTasks(this.store, key, REBUILD_SIZE));
  }

  private async peek(key: QueueKey, count: number): Promise<ReadyTask[]> {
    if (this.isBehind) return readReadyTasks(this.store, key, count);
    return (await this.queueOf(key).getPrioritized(0, count - 1)).map((job) => job.data);
  }

  /**
   * Adds jobs, or moves those that exist. BullMQ takes lower priorities first, and keeps equal ones in the order in which
   * they came. With `lifo` it orders them by their ids instead, so a task that became ready late still goes by its age.
   */
  private async put(tasks: ReadyTask[]): Promise<void> {
    const putOne = async (task: ReadyTask): Promise<void> => {
      const [queue, jobId] = [this.queueOf(task, { skipMetasUpdate: false }), jobIdOf(task)];
      const priority = PRIORITIES.length - task.priority;
      const job = await queue.add('run', task, { jobId, priority });
      await job.changePriority({ priority, lifo: true }).catch(async (error: unknown) => {
        // The job is missing if its task has been dispatched in between, and that is no failure.
        if (await queue.getJob(jobId)) throw error;
      });
    };
    await this.write(tasks.map(putOne));
  }

  private async write(commands: Promise<unknown>[]): Promise<void> {
    await Promise.all(commands).catch((err: unknown) => {
      if (!REFUSES_WRITES.test(String(err))) throw err;
      if (!this.isBehind)
        this.bus.log.error({ err }, 'Redis is out of disk or memory, so runs start from Postgres alone');
      this.isBehind = true;
    });
  }

  /** A handle is cheap and holds no connection, so none is kept. */
  private queueOf({ agent_id, originator_id }: QueueKey, { skipMetasUpdate = true } = {}): Queue<ReadyTask> {
    const options = { connection: this.redis, prefix: PREFIX, skipMetasUpdate, streams: { events: { maxLen: 1 } } };
    return new Queue<ReadyTask>(
      `${agent_id}.${originator_id}`,
      options,
      (name: string) => this.root.forQueue(name) as RedisQueueBackend,
    );
  }
}
