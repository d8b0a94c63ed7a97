import { Injectable } from '@nestjs/common';
import type { Member, WaitingKind, WaitingText } from '@retinue/contracts';
import { derivedId, Store } from '@retinue/store';
import { waitingComments, type LimitedAgent } from '../comments/vouching.queries.js';
import { Directory, type Participants } from '../directory.js';
import { issueVouching } from '../issues/issue-vouching.js';
import { issueById, type IssueDetails } from '../issues/issues.queries.js';
import { squadVouching } from '../squads/squad-vouching.js';
import { findSquad } from '../squads/squads.queries.js';
import type { FieldValue } from '../vouching/superseded.entity.js';
import type { Vouched, Vouching } from '../vouching/vouching.js';
import { concernedWith } from './concerned.queries.js';

/** One field of an issue or a squad, or the content of a comment. */
export interface Wording {
  subject_id: string;
  field: string;
  value: FieldValue;
}

export type Waiting = WaitingText & Wording;

type Found = Wording & { author_id: string | null; agent_ids: string[] };
type Described = Found & Pick<WaitingText, 'kind' | 'text'>;

export const idOf = ({ subject_id, field, value }: Wording): string =>
  derivedId(subject_id, field, JSON.stringify(value));

/** Works out what the agents of an issue are not given. */
@Injectable()
export class WaitingTexts {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
  ) {}

  async on(issue: IssueDetails, actor: Member): Promise<{ items: Waiting[]; has_more: boolean }> {
    const concerned = await concernedWith(this.store, issue.id, issue.parent_issue_id);
    const participants = await this.directory.lookUp(
      actor,
      concerned.map(({ agent_id }) => agent_id),
    );
    const agents = [...participants.agents].flatMap(([agent_id, { runner_ids, may_run, placement }]) =>
      runner_ids && !placement.archived ? [{ agent_id, runner_ids, may_run }] : [],
    );
    if (agents.length === 0) return { items: [], has_more: false };

    const found = await this.ofIssue(issue, agents, participants);
    for (const { agent_id, squad_id } of concerned) {
      const leader = agents.find((agent) => agent.agent_id === agent_id);
      if (leader && squad_id) found.push(...(await this.ofSquad(actor.workspace_id, squad_id, leader)));
    }
    const comments = await waitingComments(this.store, issue.id, agents);
    for (const { id, content, ...comment } of comments.items.toReversed())
      found.push({ ...comment, subject_id: id, field: 'content', value: content, kind: 'comment', text: content });

    const authors = await this.directory.lookUp(
      actor,
      found.map(({ author_id }) => author_id),
    );
    const items = found.map((one) => ({
      ...one,
      id: idOf(one),
      comment_id: one.kind === 'comment' ? one.subject_id : null,
      author_name: one.author_id ? authors.nameOf(one.author_id) : 'Unknown',
      agent_names: one.agent_ids.map((id) => participants.nameOf(id)),
      can_accept: one.agent_ids.some((id) => participants.agents.get(id)!.may_run),
    }));
    return { items, has_more: comments.next_cursor !== null };
  }

  private async ofIssue(issue: IssueDetails, agents: LimitedAgent[], participants: Participants): Promise<Described[]> {
    const { workspace_id, title, description, parent_issue_id, repository_url, repository_ref } = issue;
    const found = await this.withheldFrom(agents, issueVouching, issue);
    const parent = parent_issue_id && (await issueById(this.store, workspace_id, parent_issue_id));
    const shown: Record<string, [WaitingKind, string]> = {
      title: ['title', title],
      description: ['description', description],
      parent_issue_id: ['parent', parent ? participants.keyOf(parent) : ''],
      repository: ['repository', [repository_url, repository_ref].filter(Boolean).join(' ')],
    };
    return found.map((one) => ({ ...one, kind: shown[one.field]![0], text: shown[one.field]![1] }));
  }

  /** A squad's description is for people, so its leader does not miss it. */
  private async ofSquad(workspaceId: string, squadId: string, leader: LimitedAgent): Promise<Described[]> {
    const squad = await findSquad(this.store, workspaceId, squadId);
    if (squad?.leader_id !== leader.agent_id || squad.archived_at) return [];
    const texts = squadVouching.fieldsOf(squad);
    return (await this.withheldFrom([leader], squadVouching, squad))
      .filter(({ field }) => field !== 'description')
      .map((one) => ({
        ...one,
        kind: one.field === 'instructions' ? 'squad_instructions' : 'squad_role',
        text: texts[one.field]!,
      }));
  }

  private async withheldFrom<Subject>(
    agents: LimitedAgent[],
    vouching: Vouching<Subject, Record<string, FieldValue>>,
    subject: Subject & Vouched,
  ): Promise<Found[]> {
    const given = await Promise.all(
      agents.map(({ runner_ids }) => vouching.givenOf(this.store, [subject], runner_ids)),
    );
    return Object.entries(vouching.fieldsOf(subject)).flatMap(([field, value]) => {
      const agent_ids = agents
        .filter((_, index) => given[index]![0]!.withheld.includes(field))
        .map(({ agent_id }) => agent_id);
      const author_id = subject.vouched_by[field]?.[0] ?? null;
      return agent_ids.length > 0 ? [{ subject_id: subject.id, field, value, author_id, agent_ids }] : [];
    });
  }
}
