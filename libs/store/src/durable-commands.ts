import { randomUUID } from 'node:crypto';
import { hasCode, INTERNAL_CALLS, RetinueError, type Command } from '@retinue/contracts';
import type { Logger } from '@retinue/observability';
import pMap from 'p-map';
import { claimLeftoverKeys, deleteCommand, oldestCommands, type StoredCommand } from './outbox.queries.js';
import type { Sql } from './store.js';

const COMMANDS_PER_READ = 50;
const LEFTOVERS_PER_PASS = 1_000;
const KEYS_AT_ONCE = 10;

export type SendCommand = (command: Command<unknown>, input: unknown) => Promise<unknown>;

export interface CommandOptions {
  /** Commands with the same key are sent one at a time, in the order of their commits. Without one, order is free. */
  orderedBy?: string;
}

export interface DurableCommand<Out> {
  /**
   * Await this only after the transaction has committed. It gives the owner's answer, or `undefined` if none came at
   * the first try or another replica took it. It fails only if the owner refused the command, which is then dropped.
   */
  answer: Promise<Out | undefined>;
}

/** A command of a transaction in this process, with the means to pass its answer to the caller. */
export interface PreparedCommand<Out = unknown> extends DurableCommand<Out> {
  row: StoredCommand;
  resolve(this: void, answer: Out | undefined): void;
  reject(this: void, refusal: unknown): void;
}

/** An owner that is away or broken has not answered, whereas one that refuses has. */
const isRefusal = (error: unknown): boolean =>
  error instanceof RetinueError && !hasCode(error, 'unavailable') && !hasCode(error, 'internal');

/** Commands are rows in the outbox until their owners have answered. One that fails holds up only its own key. */
export class DurableCommands {
  private readonly awaited = new Map<string, PreparedCommand>();
  /** The latest pass over each key that has one under way or waiting. */
  private readonly passes = new Map<string, Promise<void>>();

  constructor(
    private readonly sql: Sql,
    private readonly send: SendCommand,
    private readonly log: Logger,
  ) {}

  prepare<In, Out>(command: Command<In, Out>, input: In, { orderedBy }: CommandOptions = {}): PreparedCommand<Out> {
    if (!command.isRepeatable)
      throw new Error(`${command.name} is declared with "once", so it cannot be durable. Make its handler idempotent.`);
    const id = randomUUID();
    const prepared = {
      row: { id, ordered_by: orderedBy ?? id, subject: command.subject, input },
    } as PreparedCommand<Out>;
    prepared.answer = new Promise((resolve, reject) => Object.assign(prepared, { resolve, reject }));
    // Most callers never look at the answer.
    prepared.answer.catch(() => undefined);
    this.awaited.set(id, prepared);
    return prepared;
  }

  /** Sends the commands of a transaction that has just committed, behind any that their keys already have. */
  relay(commands: PreparedCommand[]): void {
    for (const key of new Set(commands.map(({ row }) => row.ordered_by))) {
      void this.flushOrLog(key).then(() => this.release(commands.filter(({ row }) => row.ordered_by === key)));
    }
  }

  /** Tells the callers that still wait for these commands that no answer is coming. */
  release(commands: PreparedCommand[]): void {
    for (const { row, resolve } of commands) {
      this.awaited.delete(row.id);
      resolve(undefined);
    }
  }

  /** Sends what a crash or an owner's absence left behind. */
  async relayLeftovers(): Promise<void> {
    const keys = await claimLeftoverKeys(this.sql, LEFTOVERS_PER_PASS);
    const idle = keys.filter((key) => !this.passes.has(key));
    await pMap(idle, (key) => this.flushOrLog(key), { concurrency: KEYS_AT_ONCE });
  }

  /** Sends a key's commands now, and fails unless every one that was committed before this call has been answered. */
  flush(key: string): Promise<void> {
    // If the pass before this one fails, so does this, which keeps callers from queueing behind an owner that is away.
    const pass = (this.passes.get(key) ?? Promise.resolve())
      .then(() => this.sendAll(key))
      .finally(() => this.passes.get(key) === pass && this.passes.delete(key));
    this.passes.set(key, pass);
    return pass;
  }

  async idle(): Promise<void> {
    await Promise.allSettled(this.passes.values());
  }

  private flushOrLog(key: string): Promise<void> {
    return this.flush(key).catch((err: unknown) => this.log.warn({ err, key }, 'commands wait in the outbox'));
  }

  private async sendAll(key: string): Promise<void> {
    let rows;
    do {
      rows = await oldestCommands(this.sql, key, COMMANDS_PER_READ);
      for (const row of rows) await this.sendOne(row);
    } while (rows.length === COMMANDS_PER_READ);
  }

  private async sendOne({ id, subject, input }: StoredCommand): Promise<void> {
    const command = INTERNAL_CALLS.find((call) => call.subject === subject);
    if (command?.kind !== 'command') throw new Error(`This release declares no command on ${subject}.`);
    try {
      const answer = await this.send(command as Command<unknown>, input);
      this.awaited.get(id)?.resolve(answer);
    } catch (err) {
      if (!isRefusal(err)) throw err;
      this.log.warn({ err, command: command.name }, 'command refused');
      this.awaited.get(id)?.reject(err);
    }
    await deleteCommand(this.sql, id);
  }
}
