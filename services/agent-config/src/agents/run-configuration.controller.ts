import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import {
  configureRun,
  placeAgent,
  type AgentPlacement,
  type QueryInput,
  type RunConfiguration,
} from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { openVariables } from '../variables/variables.js';

const PLACEMENT = 'id AS agent_id, workspace_id, runtime_id, max_concurrent_tasks, revision';

/** Answers the scheduler. These handlers call nobody, so the two services cannot wait on each other. */
@Controller()
export class RunConfigurationController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
  ) {}

  @Answers(placeAgent)
  async place({ workspace_id, agent_id }: QueryInput<typeof placeAgent>) {
    const [placement] = await this.store.query<AgentPlacement>(
      `SELECT ${PLACEMENT} FROM agents WHERE id = $1 AND workspace_id = $2`,
      [agent_id, workspace_id],
    );
    return placement ?? null;
  }

  @Answers(configureRun)
  async configure({ workspace_id, agent_id }: QueryInput<typeof configureRun>) {
    const [row] = await this.store.query<Omit<RunConfiguration, 'custom_env'> & { sealed_env: string | null }>(
      `SELECT ${PLACEMENT}, name, instructions, model, thinking_level, custom_args, sealed_env
       FROM agents WHERE id = $1 AND workspace_id = $2`,
      [agent_id, workspace_id],
    );
    if (!row) return null;
    const { sealed_env, ...configuration } = row;
    return { ...configuration, custom_env: openVariables(this.keyring, { id: agent_id, sealed_env }) };
  }
}
