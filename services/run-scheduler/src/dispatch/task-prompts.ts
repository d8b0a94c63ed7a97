import type { Bus } from '@retinue/bus';
import { findRepository, hasCode, PROMPT_PROVIDERS, type Ended, type Prompt, type Runners } from '@retinue/contracts';
import { firstTaskIdOf, originOf } from '../runs/task.entity.js';
import type { PickedTask } from './pick-up.queries.js';

const REPOSITORY_REMOVED: Ended = {
  status: 'failed',
  failure_reason: 'agent_error.missing_config',
  error: 'Its repository was removed from the workspace.',
};

export type PreparedPrompt = Prompt & { bookmark?: number };

/** Gets a task's prompt from its provider or its row, or else the reason why the task must end. */
export async function promptFor(
  bus: Bus,
  workspace_id: string,
  task: PickedTask,
  runner_ids: Runners,
): Promise<{ prompt: PreparedPrompt } | { ending: Ended }> {
  if (task.prompt_provider) {
    const request = {
      origin: originOf(task),
      first_task_id: firstTaskIdOf(task),
      bookmark: task.last_bookmark,
      runner_ids,
    };
    const answer = await bus.command(PROMPT_PROVIDERS[task.prompt_provider], request);
    return 'withdrawn' in answer ? { ending: { status: 'cancelled', error: answer.withdrawn } } : { prompt: answer };
  }
  const prompt = { text: task.prompt, guide: task.guide };
  const repository = task.repository ?? task.last_repository;
  try {
    if (repository) await bus.ask(findRepository, { workspace_id, url: repository.url });
    return { prompt: { ...prompt, repository } };
  } catch (error) {
    if (!hasCode(error, 'repository_not_found')) throw error;
    return task.repository ? { ending: REPOSITORY_REMOVED } : { prompt };
  }
}
