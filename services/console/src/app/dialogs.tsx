import type { Agent } from '@retinue/contracts';
import { lazy } from 'react';
import type { NewIssueFields } from '../issues/new-issue';
import { openDialog } from '../kit';

const NewIssue = lazy(async () => ({ default: (await import('../issues/new-issue')).NewIssueDialog }));
const Connect = lazy(async () => ({ default: (await import('../runtimes/connect')).ConnectDialog }));

/** Dialogs that open from anywhere, and load when they do. */
export const openNewIssue = (initial?: Partial<NewIssueFields>): void =>
  openDialog((close) => <NewIssue initial={initial} onClose={close} />);
export const openConnectMachine = (): void => openDialog((close) => <Connect onClose={close} />);

export const assignNewIssue = ({ id, name, avatar_url }: Agent): void =>
  openNewIssue({ assignee: { type: 'agent', id, name, avatar_url } });
