import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { originatorOf, startRun } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { Store, type Sql } from '@retinue/store';
import { Removals } from './removals.js';
import { runOfTurn, type TurnRequest } from './turn-requests.js';

export interface Chain {
  chain_id: string;
  links: number;
}

/** What collab keeps of a turn, besides its request. */
export interface TurnDetails extends Chain {
  issue_key?: string;
  squad_id?: string;
  size?: number;
}

const REPAIR_BATCH = 100;

/** Hands turns to the scheduler, exactly once: a turn commits with its cause, and is sent until it is confirmed. */
@Injectable()
export class Turns implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly periodic: PeriodicWork,
    private readonly removals: Removals,
  ) {}

  onModuleInit(): void {
    this.periodic.every(500, 'send unconfirmed turns', async () => {
      let sent;
      do sent = await this.sendUnconfirmed(`created_at < now() - interval '1 second'`);
      while (sent === REPAIR_BATCH);
    });
  }

  /** Returns what to `send` after the commit: this turn, behind any of its conversation that the scheduler may lack. */
  async add(transaction: Sql, request: TurnRequest, details: TurnDetails): Promise<TurnRequest[]> {
    const { id, issue_id, chat_id, conversation_id, trigger_comment_id, placement, actor } = request;
    const { chain_id, links, issue_key, squad_id, size = 0 } = details;
    const earlier = await transaction.query<{ request: TurnRequest }>(
      `WITH added AS (
         INSERT INTO turns (conversation_id, id, issue_id, chat_id, agent_id, originator_id, issue_key, squad_id, chain_id, links,
           size, reply_to, request, open)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $3::uuid IS NOT NULL)
       ) SELECT request FROM turns WHERE conversation_id = $1 AND request IS NOT NULL ORDER BY position`,
      [
        conversation_id,
        id,
        issue_id,
        chat_id,
        placement.agent_id,
        originatorOf(actor),
        issue_key,
        squad_id,
        chain_id,
        links,
        size,
        trigger_comment_id,
        JSON.stringify(request),
      ],
    );
    return [...earlier.map((turn) => turn.request), request];
  }

  /** Never fails, since the turns are committed. Returns the ids of those that wait behind another of their conversation. */
  async send(turns: TurnRequest[]): Promise<string[]> {
    if (turns.length === 0) return [];
    try {
      return await this.deliver(turns);
    } catch (err) {
      this.bus.log.warn({ err }, 'turns left for repair');
      return [];
    }
  }

  /** Fails unless the scheduler then has every turn of the chat. */
  async flushChat(chatId: string): Promise<void> {
    let sent;
    do sent = await this.sendUnconfirmed('conversation_id = $1', [chatId]);
    while (sent === REPAIR_BATCH);
  }

  private async sendUnconfirmed(condition: string, parameters?: unknown[]): Promise<number> {
    const turns = await this.store.query<{ request: TurnRequest }>(
      `SELECT request FROM turns WHERE request IS NOT NULL AND ${condition} ORDER BY position LIMIT ${REPAIR_BATCH}`,
      parameters,
    );
    if (turns.length > 0) await this.deliver(turns.map(({ request }) => request));
    return turns.length;
  }

  private async deliver(turns: TurnRequest[]): Promise<string[]> {
    const behind: string[] = [];
    for (const turn of turns) {
      const { id, issue_id, chat_id } = turn;
      if ((await this.bus.command(startRun, runOfTurn(turn))).waits_for_conversation) behind.push(id);
      const [confirmed] = await this.store.query('UPDATE turns SET request = NULL WHERE id = $1 RETURNING 1', [id]);
      // Its issue or chat was deleted while it was on its way.
      if (!confirmed) await this.removals.endTasksAgain(issue_id ?? chat_id!);
    }
    return behind;
  }
}
