import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  causedBy,
  getAgentSpending,
  getWorkspaceBudget,
  reachAgent,
  RetinueError,
  updateWorkspaceBudget,
  type AgentRef,
  type InWorkspace,
  type Member,
  type UpdateWorkspaceBudget,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { readSpenders, storeWorkspaceBudget } from './budgets.queries.js';

@Controller()
export class BudgetsController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
  ) {}

  @Handles(getWorkspaceBudget)
  async get({ workspace_id }: InWorkspace) {
    const [workspace] = await readSpenders(this.store, [workspace_id]);
    return workspace!;
  }

  /** The dispatch module hears the event, and starts the work that a raised budget releases. */
  @Handles(updateWorkspaceBudget)
  async update({ workspace_id, budget, prices }: UpdateWorkspaceBudget, actor: Member) {
    const models = prices?.map(({ model }) => model.toLowerCase()) ?? [];
    const repeated = models.findIndex((model, index) => models.indexOf(model) < index);
    if (repeated >= 0) throw RetinueError.invalid(`prices.${repeated}.model`, 'has a price already');
    await this.store.transaction(async (transaction) => {
      await storeWorkspaceBudget(transaction, workspace_id, { budget, prices });
      transaction.emit('workspace.budget_changed', causedBy(actor), {
        ...(budget && { monthly_tokens: budget.monthly_tokens ?? null, monthly_usd: budget.monthly_usd ?? null }),
        ...(prices && { priced_models: models }),
      });
    });
    return this.get({ workspace_id });
  }

  @Handles(getAgentSpending)
  async ofAgent({ agent_id }: AgentRef, actor: Member) {
    await this.bus.ask(reachAgent, { agent_id, actor, manage: false });
    const [agent] = await readSpenders(this.store, [agent_id]);
    return agent!;
  }
}
