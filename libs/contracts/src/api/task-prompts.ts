import { operationsOf } from '../operation.js';
import { Nullable, text } from '../schema/index.js';
import { TaskRef } from './tasks.js';

const { call } = operationsOf('run-scheduler', 'Tasks');

export class TaskPrompt {
  @Nullable(text(), 'Null for a task on an issue, whose prompt is made from the issue and its comments.') prompt!: string | null;
}

export const getTaskPrompt = call('getTaskPrompt', {
  summary: 'Read the whole prompt of a task',
  route: 'GET /workspaces/{workspace_id}/tasks/{task_id}/prompt',
  who: 'member',
  runToken: true,
  input: TaskRef,
  output: TaskPrompt,
  errors: ['task_not_found'],
});
