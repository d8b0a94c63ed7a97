import type { AuthorType } from '@retinue/contracts';
import { isNote, type Mentions } from '../comments/mentions.js';
import type { Target } from './planner.js';

interface Situation {
  content: string;
  mentions: Mentions;
  author: { type: 'member' | 'agent'; id: string };
  /** The parent of a reply says who wrote the comment that it answers, and which agent its thread has. */
  parent?: { author_type: AuthorType; author_id: string | null; thread_agent_id: string | null };
  assignee?: Target;
  /** This is the leader of the squad that the issue is assigned to. */
  leader_id: string | null;
}

/** Decides whom a comment calls on. */
export function targetsOf({ content, mentions, author, parent, assignee, leader_id }: Situation): Target[] {
  if (isNote(content)) return [];
  const { named, everyone } = mentions;
  if (named.length > 0 || everyone) return named.filter((mention): mention is Target => mention.type !== 'member');
  if (author.type === 'agent') return assignee?.type === 'squad' && leader_id !== author.id ? [assignee] : [];

  const agentId = parent?.author_type === 'agent' ? parent.author_id : parent?.thread_agent_id;
  if (agentId) return [{ type: 'agent', id: agentId }];
  return assignee && parent?.author_type !== 'member' ? [assignee] : [];
}
