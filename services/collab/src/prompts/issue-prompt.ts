import type { Issue, IssueComment } from '@retinue/contracts';

export type PromptComment = Pick<
  IssueComment,
  'id' | 'parent_id' | 'author_type' | 'author_id' | 'content' | 'created_at'
> & {
  is_trigger: boolean;
};

export interface IssueTurn extends Pick<
  Issue,
  'id' | 'title' | 'description' | 'status' | 'priority' | 'parent_issue_id' | 'repository_url'
> {
  key: string;
  assignee: string | null;
  is_assignment: boolean;
  is_first_turn: boolean;
  has_new_description: boolean;
  /** These fields wait to be accepted. */
  withheld: string[];
  comments: (PromptComment & { author_name: string })[];
  /** This counts the new comments that are not quoted. */
  omitted: number;
}

/** What people wrote must not be able to close its own element, and pass for someone else's words. */
const defused = (text: string): string => text.replaceAll(/<(?=\/?(?:comment|description)\b)/gi, '&lt;');

const element = (name: string, attributes: string, text: string): string =>
  `<${name}${attributes}>\n${defused(text)}\n</${name}>`;

function quote({
  id,
  parent_id,
  author_name,
  author_type,
  created_at,
  is_trigger,
  content,
}: IssueTurn['comments'][number]): string {
  const attributes = {
    id,
    reply_to: parent_id,
    author: author_name.replaceAll(/["<>\n]/g, ' '),
    author_type,
    at: new Date(created_at).toISOString(),
  };
  const written = Object.entries(attributes).map(([name, value]) => (value ? ` ${name}="${value}"` : ''));
  return element('comment', written.join('') + (is_trigger ? ' for_you' : ''), content);
}

/** The prompt holds what is new to the agent. Its fixed guide is in `issue.md`. */
export function issuePrompt(turn: IssueTurn): string {
  const { key, comments, omitted } = turn;
  const facts = [
    `- Id: ${turn.id}`,
    `- Status: ${turn.status}`,
    `- Priority: ${turn.priority}`,
    `- Assigned to: ${turn.assignee ?? 'nobody'}`,
    turn.parent_issue_id && `- Parent issue: ${turn.parent_issue_id}`,
    turn.repository_url && `- Repository: ${turn.repository_url}, already checked out for you`,
    turn.withheld.length > 0 &&
      `- Not shown until someone who may run you accepts it: the latest ${turn.withheld.join(', ')}`,
  ];
  return [
    `# Issue ${key}: ${defused(turn.title)}`,
    facts.filter(Boolean).join('\n'),
    turn.has_new_description &&
      (turn.description || !turn.is_first_turn) &&
      element('description', '', turn.description),
    comments.length + omitted > 0 && (turn.is_first_turn ? '## Comments' : '## Comments since your last turn'),
    omitted > 0 &&
      `${omitted} earlier ones are left out. Read them with \`retinue issue comment list ${key} --output json\`.`,
    ...comments.map(quote),
    '## This turn',
    turn.is_assignment && 'The issue has been handed to you. Work on it now.',
    comments.some(({ is_trigger }) => is_trigger) && 'Answer the comments that are marked `for_you`.',
  ]
    .filter(Boolean)
    .join('\n\n');
}
