import type { Bus } from '@retinue/bus';
import {
  findRepository,
  hasCode,
  PROMPT_PROVIDERS,
  type Checkout,
  type Ended,
  type Origin,
  type PromptProvider,
} from '@retinue/contracts';
import type { Inheritance } from '../tasks/conversations.js';

export interface UnpreparedTask extends Inheritance {
  repository: Checkout | null;
  prompt_provider: PromptProvider | null;
  origin: Origin;
  first_task_id: string;
}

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
): Promise<{ prepared: { prompt?: string; repository?: Checkout | null } } | { ending: Ended }> {
  if (task.prompt_provider) {
    const { origin, first_task_id, last_bookmark: bookmark } = task;
    const answer = await bus.command(PROMPT_PROVIDERS[task.prompt_provider], { origin, first_task_id, bookmark });
    if ('withdrawn' in answer) return { ending: { status: 'cancelled', error: answer.withdrawn } };
    return { prepared: { repository: null, ...answer, prompt: answer.text } };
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
