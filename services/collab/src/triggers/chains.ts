import { mentionOf } from '@retinue/contracts';
import { derivedId, type Transaction } from '@retinue/store';
import { postNotice } from '../comments/notices.js';
import { TurnRow } from '../turns/turn.entity.js';
import type { Plan, Source } from './planner.js';

/**
 * Finds a new turn's place in its chain, which is all the turns that stem from one action of a person. Past one of the
 * workspace's limits the turn has no place, and a notice tells that person.
 */
export async function nextLink(
  transaction: Transaction,
  { caller, participants }: Plan,
  issue_id: string,
  source: Source,
): Promise<Pick<TurnRow, 'chain_id' | 'links'> | undefined> {
  if (caller.kind === 'member') return { chain_id: source.id, links: 0 };
  const { manager } = transaction;
  const own = caller.turn_id ? await manager.findOneBy(TurnRow, { id: caller.turn_id }) : null;
  const { chain_id, links } = own ?? { chain_id: caller.task_id, links: 0 };
  await transaction.lock(`chain.${chain_id}`);
  // A one-off run that began the chain has no turn, and counts all the same.
  const runs = (await manager.countBy(TurnRow, { chain_id })) + (own ? 0 : 1);
  const { max_chain_links, max_chain_runs } = participants.workspace;
  if (links < max_chain_links && runs < max_chain_runs) return { chain_id, links: links + 1 };

  const person = mentionOf('member', caller.originator_id, participants.nameOf(caller.originator_id));
  const limit = links < max_chain_links ? `${max_chain_runs} runs` : `${max_chain_links} times in a row`;
  await postNotice(transaction, {
    id: derivedId(chain_id, issue_id, 'stopped'),
    issue_id,
    voucher_id: caller.originator_id,
    parent: source.comment && { id: source.id, thread_id: source.comment.thread_id },
    content: `${person} Agents have been starting one another since your last action, and have reached this workspace's limit of ${limit}. No more were started. Mention an agent to carry on.`,
  });
  return undefined;
}
