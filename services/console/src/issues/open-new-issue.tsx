import type { Agent } from '@retinue/contracts';
import { openLoaded } from '../kit';
import type { NewIssueFields } from './new-issue';

export const openNewIssue = (initial?: Partial<NewIssueFields>): void =>
  openLoaded(import('./new-issue'), ({ NewIssueDialog }, close) => (
    <NewIssueDialog initial={initial} onClose={close} />
  ));

export const assignNewIssue = ({ id, name, avatar_url }: Agent): void =>
  openNewIssue({ assignee: { type: 'agent', id, name, avatar_url } });
