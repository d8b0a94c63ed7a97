import { TextHistory } from '@retinue/store';
import { WorkspaceRevisionRow, type WorkspaceRow } from './workspace.entity.js';

export const workspaceHistory = new TextHistory({
  noun: 'workspace',
  entity: WorkspaceRevisionRow,
  textsOf: ({ description, context }: WorkspaceRow) => ({ description, context }),
  creatorOf: () => null,
});
