import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  acceptText,
  causedBy,
  invocationNotAllowed,
  listWaitingText,
  type AcceptText,
  type IssueRef,
  type Member,
} from '@retinue/contracts';
import { Store, type Transaction } from '@retinue/store';
import { acceptComments } from '../comments/vouching.queries.js';
import { issueNotFound, IssueViews } from '../issues/issue-views.js';
import { acceptedColumns, issueVouching } from '../issues/issue-vouching.js';
import { IssueRow } from '../issues/issue.entity.js';
import { squadVouching } from '../squads/squad-vouching.js';
import { SquadRow } from '../squads/squad.entity.js';
import { findSquad } from '../squads/squads.queries.js';
import type { FieldValue } from '../vouching/superseded.entity.js';
import { idOf, WaitingTexts, type Waiting } from './waiting-texts.js';

const LOCK = { mode: 'for_no_key_update' } as const;

/** Returns the fields that were chosen, unless they have been edited since they were listed. */
const stillAsChosen = (subject_id: string, fields: Record<string, FieldValue>, chosen: Waiting[]): string[] =>
  Object.keys(fields).filter((field) =>
    chosen.some(({ id }) => id === idOf({ subject_id, field, value: fields[field]! })),
  );

async function acceptOfSquad(
  transaction: Transaction,
  id: string,
  chosen: Waiting[],
  actor: Member,
): Promise<string[]> {
  await transaction.manager.findOne(SquadRow, { where: { id }, lock: LOCK });
  const squad = (await findSquad(transaction, actor.workspace_id, id))!;
  const fields = stillAsChosen(id, squadVouching.fieldsOf(squad), chosen);
  await transaction.manager.update(
    SquadRow,
    { id },
    { vouched_by: squadVouching.accepted(squad, actor.user_id, fields) },
  );
  return fields.map((field) => `squad ${field}`);
}

async function acceptOfIssue(
  { manager }: Transaction,
  id: string,
  chosen: Waiting[],
  actor: Member,
): Promise<string[]> {
  const issue = await manager.findOne(IssueRow, { where: { id }, lock: LOCK });
  if (!issue) throw issueNotFound();
  const fields = stillAsChosen(id, issueVouching.fieldsOf(issue), chosen);
  await manager.update(IssueRow, { id }, acceptedColumns(issue, actor.user_id, fields));
  return fields;
}

@Controller()
export class AcceptanceController {
  constructor(
    private readonly store: Store,
    private readonly issues: IssueViews,
    private readonly waiting: WaitingTexts,
  ) {}

  @Handles(listWaitingText)
  async list({ issue_id }: IssueRef, actor: Member) {
    return this.waiting.on(await this.issues.find(issue_id, actor), actor);
  }

  /** An id that waits no more is passed over, so a repeated call does nothing. */
  @Handles(acceptText)
  async accept(input: AcceptText, actor: Member) {
    const issue = await this.issues.find(input.issue_id, actor);
    const waiting = await this.waiting.on(issue, actor);
    const named = waiting.items.filter(({ id }) => input.ids.includes(id));
    if (named.length === 0) return waiting;
    const chosen = named.filter(({ can_accept }) => can_accept);
    if (chosen.length === 0) throw invocationNotAllowed();

    await this.store.transaction(async (transaction) => {
      const fields: string[] = [];
      const comment_ids: string[] = [];
      // Squads are locked before issues everywhere.
      const squadIds = chosen.filter(({ kind }) => kind.startsWith('squad_')).map(({ subject_id }) => subject_id);
      for (const id of new Set(squadIds.toSorted()))
        fields.push(...(await acceptOfSquad(transaction, id, chosen, actor)));
      fields.push(...(await acceptOfIssue(transaction, issue.id, chosen, actor)));
      for (const { comment_id: id, text: content } of chosen)
        if (id) comment_ids.push(...(await acceptComments(transaction, issue.id, actor.user_id, { id, content })));
      transaction.emit('issue.text_accepted', causedBy(actor), { issue_id: issue.id, fields, comment_ids });
    });
    return this.list(input, actor);
  }
}
