import type { Agent } from '@retinue/contracts';
import type { ReactNode } from 'react';
import type { NewIssueFields } from '../issues/new-issue';
import { messageOf, openDialog, toast } from '../kit';

/** Dialogs that open from anywhere. Not by `lazy`, as React holds back what follows a fallback for 300 ms. */
function openLoaded<Module>(loading: Promise<Module>, draw: (module: Module, close: () => void) => ReactNode): void {
  loading.then(
    (module) => openDialog((close) => draw(module, close)),
    (error: Error) => toast(messageOf(error), 'danger'),
  );
}

export const openNewIssue = (initial?: Partial<NewIssueFields>): void =>
  openLoaded(import('../issues/new-issue'), ({ NewIssueDialog }, close) => (
    <NewIssueDialog initial={initial} onClose={close} />
  ));

export const openConnectMachine = (): void =>
  openLoaded(import('../runtimes/connect'), ({ ConnectDialog }, close) => <ConnectDialog onClose={close} />);

export const assignNewIssue = ({ id, name, avatar_url }: Agent): void =>
  openNewIssue({ assignee: { type: 'agent', id, name, avatar_url } });
