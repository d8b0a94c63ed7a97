import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import { preparePrompt, type PromptAnswer, type PromptRequest } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Directory } from '../directory.js';
import { issuesAsGiven } from '../issues/issue-vouching.js';
import { issueGuide, leaderGuide } from '../prompts/guides.js';
import { issuePrompt } from '../prompts/issue-prompt.js';
import { squadsAsGiven } from '../squads/squad-vouching.js';
import { findSquad } from '../squads/squads.queries.js';
import { WITHDRAWN } from './endings.js';
import { materialOfPrompt, sealTurn } from './prompts.queries.js';

@Controller()
export class PromptsController {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
  ) {}

  /** Sealing waits for a comment that is being merged into the turn, so the read that follows has it. */
  @Answers(preparePrompt)
  async prepare({ first_task_id: turn_id, bookmark, runner_ids }: PromptRequest): Promise<PromptAnswer> {
    const turn = await sealTurn(this.store, turn_id);
    if (!turn) return WITHDRAWN;
    const stored = await materialOfPrompt(this.store, turn, bookmark, runner_ids);
    if (!stored || !(stored.is_assignment || stored.comments.some(({ is_trigger }) => is_trigger))) return WITHDRAWN;
    const issue = (await issuesAsGiven(this.store, [stored], runner_ids))[0]!;

    const { issue_key, agent_id, squad_id } = turn;
    const { workspace_id, comments, assignee_id, repository_url } = issue;
    const led = squad_id && (await findSquad(this.store, workspace_id, squad_id));
    const [squad] = await squadsAsGiven(this.store, led ? [led] : [], runner_ids);
    const isOwn = assignee_id === agent_id || (squad !== undefined && assignee_id === squad.id);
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
