/**
 * These durable commands tell the scheduler of a change in the transaction that makes it. They are ordered by their
 * origin, so a conversation's turns arrive in order, and a deletion arrives after every turn that it has to end.
 */
import {
  cancelByOrigin,
  eraseByOrigin,
  originatorOf,
  PRIORITIES,
  prioritiseByOrigin,
  startRun,
  type Member,
  type Priority,
  type RunStart,
  type StartRun,
} from '@retinue/contracts';
import { insertIfNew, type DurableCommand, type Transaction } from '@retinue/store';
import type { Caller } from '../directory.js';
import { RemovalRow } from './removal.entity.js';

export type TurnStart = DurableCommand<RunStart>;

type Turn = Omit<StartRun, 'actor' | 'originator_id' | 'origin' | 'priority'> & {
  origin: StartRun['origin'] & { id: string };
  priority: Priority;
};

/** The transaction must hold the lock of the issue or chat, which puts its turns in order. */
export function startTurn(transaction: Transaction, actor: Caller, turn: Turn): TurnStart {
  const run = { ...turn, actor, originator_id: originatorOf(actor), priority: PRIORITIES.indexOf(turn.priority) };
  return transaction.command(startRun, run, { orderedBy: turn.origin.id });
}

export function prioritiseTasks(transaction: Transaction, { id, priority }: { id: string; priority: Priority }) {
  const origin = { kind: 'issue', id } as const;
  return transaction.command(prioritiseByOrigin, { origin, priority: PRIORITIES.indexOf(priority) }, { orderedBy: id });
}

/** Records that an issue or chat is deleted, and has its tasks cancelled. A chat's tasks also lose their words. */
export async function endTasks(transaction: Transaction, actor: Member, origin: Pick<RemovalRow, 'kind' | 'id'>) {
  await insertIfNew(transaction, RemovalRow, { ...origin });
  const end = origin.kind === 'chat' ? eraseByOrigin : cancelByOrigin;
  return transaction.command(
    end,
    { origin, error: `Its ${origin.kind} was deleted.`, actor },
    { orderedBy: origin.id },
  );
}

/**
 * Waits for the scheduler's first answer, so that the caller's next read usually shows the effect. It never fails,
 * because the change is committed, and the outbox has logged a refusal.
 */
export const firstAnswer = async <Out>(command: DurableCommand<Out> | undefined): Promise<Out | undefined> =>
  command?.answer.catch(() => undefined);
