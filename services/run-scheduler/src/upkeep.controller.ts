import { Controller } from '@nestjs/common';
import { Answers, OnEvent } from '@retinue/bus';
import { RESEAL, schedulerHandlers, type DomainEvent } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { reseal, Store } from '@retinue/store';
import { SpendingRow, WorkspaceBudgetRow } from './budgets/budgets.entity.js';
import { SEALED_DISPATCH, SEALED_SECRETS } from './dispatch/offers.js';
import { DeletedRuntimeRow, ProfileRow, RuntimeRow } from './fleet/fleet.entity.js';
import { RestrictedWorkspaceRow, ScheduledAgentRow } from './runs/agents/agents.entity.js';
import { Cancellations } from './runs/cancellations.js';
import { deleteSomeTasks } from './transcripts/deletion.queries.js';

const ROWS_OF_A_WORKSPACE = [
  ScheduledAgentRow,
  RuntimeRow,
  DeletedRuntimeRow,
  ProfileRow,
  SpendingRow,
  WorkspaceBudgetRow,
  RestrictedWorkspaceRow,
];

/** Handles what concerns the tables of several modules. */
@Controller()
export class UpkeepController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly cancellations: Cancellations,
  ) {}

  @Answers(RESEAL['run-scheduler'])
  reseal({ key_id }: { key_id: string }) {
    return reseal(this.store, this.keyring, key_id, [SEALED_DISPATCH, SEALED_SECRETS]);
  }

  @OnEvent(schedulerHandlers.forgetWorkspace)
  async forgetWorkspace({ workspace_id }: DomainEvent<'workspace.deleted'>) {
    await this.cancellations.cancelAll({ workspace_id }, { error: 'Its workspace was deleted.', release: true });
    let deleted;
    do deleted = await deleteSomeTasks(this.store, workspace_id);
    while (deleted > 0);
    for (const entity of ROWS_OF_A_WORKSPACE) await this.store.manager.delete(entity, { workspace_id });
  }
}
