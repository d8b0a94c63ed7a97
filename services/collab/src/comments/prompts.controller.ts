import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import { preparePrompt, type PromptAnswer, type PromptRequest } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Directory } from '../directory.js';
import { issueRows, type IssueRow } from '../issues/issue-views.js';
import { issueGuide, leaderGuide } from '../prompts/guides.js';
import { issuePrompt, type PromptComment } from '../prompts/issue-prompt.js';
import { SQUAD_MEMBERS, type SquadRow } from '../squads/squad-rows.js';

/** Of the comments that are new to the agent and not addressed to it, only the latest are quoted. */
const MAX_CONTEXT_COMMENTS = 30;
const MAX_CONTEXT_BYTES = 60_000;

const WITHDRAWN = { withdrawn: 'The issue or comment that asked for this task was deleted.' };

interface SealedTurn {
  issue_id: string;
  issue_key: string;
  agent_id: string;
  squad_id: string | null;
}

type Material = IssueRow & {
  clock: number;
  description_clock: number;
  is_assignment: boolean;
  comments: PromptComment[];
  new_comments: number;
  squad: SquadRow | null;
};

/** The agent leads the squad that was called on, or the issue's, or the one that it led here before. */
const SEAL = `
  UPDATE turns t SET open = false, squad_id = (
    SELECT s.id FROM unnest(ARRAY[
      t.squad_id,
      (SELECT assignee_id FROM issues WHERE id = t.issue_id),
      (SELECT squad_id FROM turns WHERE conversation_id = t.conversation_id AND squad_id IS NOT NULL
         AND NOT EXISTS (SELECT FROM issues WHERE id = t.issue_id AND assignee_id = t.agent_id) ORDER BY position DESC LIMIT 1)
    ]) WITH ORDINALITY AS candidate (id, rank) JOIN squads s USING (id)
    WHERE s.leader_id = t.agent_id AND s.archived_at IS NULL ORDER BY rank LIMIT 1
  ) WHERE id = $1 RETURNING issue_id, issue_key, agent_id, squad_id`;

/** One statement, so that the issue's clock and its comments agree. Once it has a session, an agent knows its own comments. */
const MATERIAL = `
  WITH asked AS (SELECT source_id, is_comment FROM triggers WHERE turn_id = $2),
  fresh AS NOT MATERIALIZED (
    SELECT * FROM comments WHERE issue_id = $1 AND position > coalesce($3, 0) AND NOT deleted
      AND ($3 IS NULL OR author_id IS DISTINCT FROM $4) AND id NOT IN (SELECT source_id FROM asked)
  ), quoted AS (
    SELECT id, position, parent_id, author_type, author_id, content, created_at, true AS is_trigger
    FROM comments JOIN asked ON source_id = id WHERE NOT deleted
    UNION ALL SELECT id, position, parent_id, author_type, author_id, content, created_at, false FROM (
      SELECT *, sum(octet_length(content)) OVER (ORDER BY position DESC) AS bytes FROM fresh ORDER BY position DESC LIMIT ${MAX_CONTEXT_COMMENTS}
    ) latest WHERE bytes <= ${MAX_CONTEXT_BYTES}
  )
  SELECT issue.*, EXISTS (SELECT FROM asked WHERE NOT is_comment) AS is_assignment,
    (SELECT coalesce(json_agg(quoted ORDER BY position), '[]') FROM quoted) AS comments,
    (SELECT count(*)::integer FROM fresh) AS new_comments,
    (SELECT to_json(squad) FROM (SELECT s.*, ${SQUAD_MEMBERS} FROM squads s WHERE id = $5) squad) AS squad
  FROM (${issueRows('issues')} WHERE i.id = $1) issue`;

@Controller()
export class PromptsController {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
  ) {}

  /** Sealing waits for a comment that is being merged into the turn, so the read that follows has it. */
  @Answers(preparePrompt)
  async prepare({ first_task_id: turn_id, bookmark }: PromptRequest): Promise<PromptAnswer> {
    const [turn] = await this.store.query<SealedTurn>(SEAL, [turn_id]);
    if (!turn) return WITHDRAWN;
    const { issue_id, issue_key, agent_id, squad_id } = turn;
    const [issue] = await this.store.query<Material>(MATERIAL, [issue_id, turn_id, bookmark, agent_id, squad_id]);
    if (!issue || !(issue.is_assignment || issue.comments.some(({ is_trigger }) => is_trigger))) return WITHDRAWN;

    const { comments, squad, assignee_id, repository_url } = issue;
    const isOwn = assignee_id === agent_id || (squad !== null && assignee_id === squad.id);
    const ids = [
      ...comments.map(({ author_id }) => author_id),
      ...(squad?.members.map(({ member_id }) => member_id) ?? []),
      ...(isOwn ? [] : [assignee_id]),
    ];
    const participants = ids.length > 0 ? await this.directory.lookUp(issue, ids) : undefined;
    const prompt = issuePrompt({
      ...issue,
      key: issue_key,
      assignee: isOwn
        ? squad?.id === assignee_id
          ? 'your squad'
          : 'you'
        : assignee_id && (issue.squad_name ?? participants!.nameOf(assignee_id)),
      is_first_turn: bookmark === null,
      has_new_description: bookmark === null || issue.description_clock > bookmark,
      comments: comments.map((comment) => ({ ...comment, author_name: participants!.nameOf(comment.author_id) })),
      omitted: issue.new_comments - comments.filter(({ is_trigger }) => !is_trigger).length,
    });
    return {
      text: prompt,
      guide: squad ? leaderGuide(squad, participants!) : issueGuide,
      repository: repository_url ? { url: repository_url, ref: issue.repository_ref } : null,
      bookmark: issue.clock,
    };
  }
}
