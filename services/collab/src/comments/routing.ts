import type { AuthorType } from '@retinue/contracts';
import type { Target } from '../issues/triggers.js';
import { isNote, mentionsIn } from './mentions.js';

export interface Situation {
  content: string;
  author: { type: 'member' | 'agent'; id: string };
  /** For a reply: who wrote the comment that it answers, and the agent of its thread, if there is one. */
  parent?: { author_type: AuthorType; author_id: string | null; thread_agent_id: string | null };
  assignee?: Target;
  /** This is the leader of the squad that the issue is assigned to. */
  leader_id: string | null;
}

/** Whom a comment calls on. */
export function targetsOf({ content, author, parent, assignee, leader_id }: Situation): Target[] {
  if (isNote(content)) return [];
  const { named, everyone } = mentionsIn(content);
  if (named.length > 0 || everyone) return named.filter((mention): mention is Target => mention.type !== 'member');
  if (author.type === 'agent') return assignee?.type === 'squad' && leader_id !== author.id ? [assignee] : [];

  const agentId = parent?.author_type === 'agent' ? parent.author_id : parent?.thread_agent_id;
  if (agentId) return [{ type: 'agent', id: agentId }];
  return assignee && parent?.author_type !== 'member' ? [assignee] : [];
}
