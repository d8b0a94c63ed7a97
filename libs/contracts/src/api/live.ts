import { InWorkspace } from '../common.js';
import { operationsOf } from '../operation.js';
import { Field, id, int, oneOf, Optional } from '../schema/index.js';

const { stream } = operationsOf('notifier', 'Live');

export const CHANGE_TYPES = [
  'reset',
  'issue',
  'comment',
  'squad_activity',
  'chat',
  'draft',
  'squad',
  'repository',
  'task',
  'agent',
  'runtime',
  'profile',
  'skill',
  'mcp_server',
  'member',
  'workspace',
  'token',
  'invitation',
  'join_token',
  'webhook',
  'audit',
] as const;
export type ChangeType = (typeof CHANGE_TYPES)[number];

const cursor = () => int({ max: Number.MAX_SAFE_INTEGER });

/** Names what to read again. It holds no content, and several changes to one thing may arrive as one. */
export class WorkspaceChange {
  @Field(cursor(), 'Give it as `since` to resume after this one.') cursor!: number;
  @Field(oneOf(CHANGE_TYPES), 'What was made, changed or deleted. After `reset`, read again all that you show.')
  type!: ChangeType;
  @Optional(id(), 'Without it, any of that type may have changed.') id?: string | null;
  @Optional(id(), 'The issue of a comment, a task or a squad activity.') issue_id?: string | null;
  @Optional(id(), 'The chat or draft of a task.') chat_id?: string | null;
  @Optional(id(), 'The agent of a task.') agent_id?: string | null;
}

export class WatchWorkspace extends InWorkspace {
  @Optional(cursor(), 'The last cursor you got. Without one, or with one that is too old, the stream opens with `reset`.')
  since?: number;
}

export const workspaceChanged = (workspaceId: string): string => `live.workspace.${workspaceId}`;

export const watchWorkspace = stream('watchWorkspace', {
  summary: 'Follow the changes to all that you may see in a workspace',
  route: 'GET /workspaces/{workspace_id}/events',
  who: 'member',
  input: WatchWorkspace,
  output: WorkspaceChange,
  follow: {
    wakesOn: (input) => workspaceChanged(String(input.workspace_id)),
    cursorField: 'since',
    cursorOf: (change: WorkspaceChange) => change.cursor,
  },
});
