import type { Bus } from '@retinue/bus';
import {
  preparePrompt,
  findRepository,
  hasCode,
  type PreparedPrompt,
  type Checkout,
  type Ended,
} from '@retinue/contracts';
import type { Inheritance } from '../tasks/conversations.js';

export interface UnpreparedTask extends Inheritance {
  repository: Checkout | null;
  /** Set if the task is an issue's. */
  issue_turn_id: string | null;
}

const WITHDRAWN: Ended = { status: 'cancelled', error: 'The issue or comment that asked for this task was deleted.' };
const REPOSITORY_REMOVED: Ended = {
  status: 'failed',
  failure_reason: 'agent_error.missing_config',
  error: 'Its repository was removed from the workspace.',
};

/** What collab has to say about a task at pick-up. One with no issue and no repository asks it nothing. */
export async function promptFor(
  bus: Bus,
  workspace_id: string,
  task: UnpreparedTask,
): Promise<{ prepared: Partial<PreparedPrompt> } | { ending: Ended }> {
  if (task.issue_turn_id) {
    const prepared = await bus.command(preparePrompt, { turn_id: task.issue_turn_id, bookmark: task.last_bookmark });
    return prepared ? { prepared } : { ending: WITHDRAWN };
  }
  const repository = task.repository ?? task.last_repository;
  try {
    if (repository) await bus.ask(findRepository, { workspace_id, url: repository.url });
    return { prepared: { repository } };
  } catch (error) {
    if (!hasCode(error, 'repository_not_found')) throw error;
    return task.repository ? { ending: REPOSITORY_REMOVED } : { prepared: {} };
  }
}
