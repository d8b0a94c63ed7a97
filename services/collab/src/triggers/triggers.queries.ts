/** These statements run under the issue's lock for each agent that a comment calls on, so each is one round trip. */
import type { Sql } from '@retinue/store';
import type { TurnRow } from '../turns/turn.entity.js';

/** A waiting turn takes no more once its comments are this long, so that its prompt can hold them all. */
const MAX_TURN_SIZE = 400_000;

/** `reply_to` is the source's id if the source is a comment, and null if it is an assignment. */
export type NewTrigger = { source_id: string } & Pick<
  TurnRow,
  'issue_id' | 'conversation_id' | 'agent_id' | 'originator_id' | 'squad_id' | 'size' | 'reply_to'
>;

/**
 * Adds a trigger to its originator's latest open turn that has room, and returns that turn's id. A run acts with its
 * originator's Access, so one person's words never join another's turn. The update checks `open` again after any wait
 * for the row's lock, so a turn that is being sealed takes nothing more. With `newChainId`, the turn begins a new chain.
 */
export async function mergeIntoOpenTurn(sql: Sql, trigger: NewTrigger, newChainId: string | null) {
  const { source_id, issue_id, conversation_id, originator_id, size, reply_to, squad_id } = trigger;
  const [merged] = await sql.query<{ turn_id: string }>(
    `WITH turn AS (
       UPDATE turns SET size = size + $5, reply_to = coalesce($6, reply_to), squad_id = coalesce($7, squad_id),
         chain_id = coalesce($8, chain_id), links = CASE WHEN $8 IS NULL THEN links ELSE 0 END
       WHERE open AND id = (
         SELECT id FROM turns
         WHERE issue_id = $2 AND open AND conversation_id = $3 AND originator_id = $4 AND size + $5 <= $9
         ORDER BY position DESC LIMIT 1
       ) RETURNING id, agent_id
     )
     INSERT INTO triggers (source_id, agent_id, turn_id, is_comment)
     SELECT $1, agent_id, id, $6::uuid IS NOT NULL FROM turn RETURNING turn_id`,
    [source_id, issue_id, conversation_id, originator_id, size, reply_to, squad_id, newChainId, MAX_TURN_SIZE],
  );
  return merged?.turn_id;
}

/** Adds an open turn together with its first trigger. */
export async function insertOpenTurn(
  sql: Sql,
  turn: NewTrigger & Pick<TurnRow, 'id' | 'issue_key' | 'chain_id' | 'links'>,
): Promise<void> {
  const { source_id, id, agent_id, issue_id, issue_key, conversation_id, originator_id } = turn;
  const { squad_id, chain_id, links, size, reply_to } = turn;
  await sql.query(
    `WITH turn AS (
       INSERT INTO turns (id, agent_id, issue_id, issue_key, conversation_id, originator_id, squad_id, chain_id, links,
         size, reply_to, open)
       VALUES ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, true)
     )
     INSERT INTO triggers (source_id, agent_id, turn_id, is_comment) VALUES ($1, $3, $2, $12::uuid IS NOT NULL)`,
    [
      source_id,
      id,
      agent_id,
      issue_id,
      issue_key,
      conversation_id,
      originator_id,
      squad_id,
      chain_id,
      links,
      size,
      reply_to,
    ],
  );
}
