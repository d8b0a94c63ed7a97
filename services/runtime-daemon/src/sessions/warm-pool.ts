import type { Logger } from '@retinue/observability';
import type { DaemonSettings } from '../settings.js';
import type { LiveTool } from './live-tool.js';

const MIB = 2 ** 20;

interface Idle {
  live: LiveTool;
  /** Of all that the process was given, and for whom. */
  fingerprint: string;
  expiry: NodeJS.Timeout;
  bytes: number;
}

/** The processes that wait for their conversation's next turn, for a while and within a budget of memory. */
export class WarmPool {
  /** By conversation, the longest idle first. */
  private readonly idle = new Map<string, Idle>();
  private readonly retiring = new Map<string, Promise<void>>();
  private readonly watched = new WeakSet<LiveTool>();
  private isClosed = false;

  constructor(
    private readonly settings: DaemonSettings,
    private readonly log: Logger,
  ) {}

  get count(): number {
    return this.idle.size;
  }

  get bytes(): number {
    return [...this.idle.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  }

  get isOpen(): boolean {
    return !this.isClosed && this.settings.daemon_warm_for > 0 && this.settings.daemon_warm_memory_mb > 0;
  }

  /** Gives the conversation's process if it fits this turn and still has its servers. Otherwise that one is gone by the time this resolves. */
  async take(conversationId: string, fingerprint: string): Promise<LiveTool | undefined> {
    const idle = this.idle.get(conversationId);
    const fits = idle?.fingerprint === fingerprint;
    if (fits && !idle.live.process.hasExited && idle.live.servers.stopped().length === 0)
      return this.release(conversationId);
    await this.retire(conversationId);
    return undefined;
  }

  keep(conversationId: string, fingerprint: string, live: LiveTool): void {
    const retire = (): void => void (this.idle.get(conversationId)?.live === live && this.retire(conversationId));
    const idle = { live, fingerprint, bytes: 0, expiry: setTimeout(retire, this.settings.daemon_warm_for) };
    this.idle.set(conversationId, idle);
    if (!this.watched.has(live)) void live.process.exited.then(retire);
    this.watched.add(live);
    // Measured once the turn's ending is on its way.
    setImmediate(() => {
      idle.bytes = live.process.members().reduce((sum, { bytes }) => sum + bytes, 0);
      const budget = this.settings.daemon_warm_memory_mb * MIB;
      if (idle.bytes > budget || this.isClosed || live.process.hasExited) retire();
      for (const id of this.idle.keys()) if (this.bytes > budget) void this.retire(id);
    });
  }

  /** Never rejects. Resolves once the conversation has no idle process, and none of that one's files. */
  async retire(conversationId: string): Promise<void> {
    const stopping = this.release(conversationId)
      ?.stop(this.settings.daemon_stop_grace)
      .catch((err: unknown) => this.log.warn({ err }, 'a warm process was not cleaned up'))
      .finally(() => this.retiring.delete(conversationId));
    if (stopping) this.retiring.set(conversationId, stopping);
    await this.retiring.get(conversationId);
  }

  /** Retires all, and keeps no more. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.idle.keys(), ...this.retiring.keys()].map((id) => this.retire(id)));
  }

  private release(conversationId: string): LiveTool | undefined {
    const idle = this.idle.get(conversationId);
    clearTimeout(idle?.expiry);
    this.idle.delete(conversationId);
    return idle?.live;
  }
}
