import { operationsOf } from '../operation.js';
import { bool, Field, id, list, message, Nullable, oneOf, text } from '../schema/index.js';
import { IssueRef } from './issues.js';

const { call } = operationsOf('collab', 'Issues');

export const MAX_WAITING_COMMENTS = 100;
const MAX_ACCEPTED_AT_ONCE = 1_000;

export const WAITING_KINDS = ['title', 'description', 'parent', 'repository', 'squad_instructions', 'squad_role', 'comment'] as const;
export type WaitingKind = (typeof WAITING_KINDS)[number];

export class WaitingText {
  @Field(id(), 'Stands for this wording. An edit gives it another id.') id!: string;
  @Field(oneOf(WAITING_KINDS)) kind!: WaitingKind;
  @Nullable(id()) comment_id!: string | null;
  @Field(text()) author_name!: string;
  @Field(text(), 'The whole of it.') text!: string;
  @Field(list(text()), 'These agents are not given it.') agent_names!: string[];
  @Field(bool(), 'You may run one of those agents.') can_accept!: boolean;
}

export class WaitingTexts {
  @Field(list(message(WaitingText))) items!: WaitingText[];
  @Field(bool(), 'Further comments wait. They are listed once these are accepted.') has_more!: boolean;
}

export const listWaitingText = call('listWaitingText', {
  summary: "List what an issue's agents are not given, because nobody who may run them has written or accepted it",
  route: 'GET /workspaces/{workspace_id}/issues/{issue_id}/waiting-text',
  who: 'member',
  input: IssueRef,
  output: WaitingTexts,
  errors: ['issue_not_found'],
});

export class AcceptText extends IssueRef {
  @Field(list(id(), { max: MAX_ACCEPTED_AT_ONCE }), 'From `listWaitingText`. What was edited since then goes on waiting.') ids!: string[];
}

export const acceptText = call('acceptText', {
  summary: 'Accept text for the agents that you may run, which starts none of them. The reply is what still waits',
  route: 'POST /workspaces/{workspace_id}/issues/{issue_id}/waiting-text/accept',
  who: 'member',
  input: AcceptText,
  output: WaitingTexts,
  errors: ['issue_not_found', 'invocation_not_allowed'],
});
