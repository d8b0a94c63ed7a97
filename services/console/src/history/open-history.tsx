import { HistoryIcon } from 'lucide-react';
import { openLoaded, words } from '../kit';

/** This names a thing that keeps its earlier text. */
export type Revised =
  | { noun: 'Issue'; key: { issue_id: string } }
  | { noun: 'Comment'; key: { comment_id: string } }
  | { noun: 'Skill'; key: { skill_id: string } }
  | { noun: 'Squad'; key: { squad_id: string } }
  | { noun: 'Draft'; key: { draft_id: string } }
  | { noun: 'Workspace'; key: object };

export const openHistory = (subject: Revised): void =>
  openLoaded(import('./history-dialog'), ({ HistoryDialog }, close) => (
    <HistoryDialog subject={subject} onClose={close} />
  ));

/** This is an item for a menu of actions. */
export const historyItem = (subject: Revised) => ({
  label: words.history,
  icon: HistoryIcon,
  onSelect: () => openHistory(subject),
});
