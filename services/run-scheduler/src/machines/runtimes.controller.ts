import { Controller } from '@nestjs/common';
import { Answers, Bus, Handles, OnEvent } from '@retinue/bus';
import {
  agentActivity,
  causedBy,
  DEFAULT_PAGE_SIZE,
  findRuntime,
  listRuntimes,
  placeAgent,
  RetinueError,
  runtimeNotFound,
  setRuntimeVisibility,
  toPage,
  type Agent,
  type DomainEvent,
  type Member,
  type PagedInWorkspace,
  type QueryInput,
  type Runtime,
  type SetRuntimeVisibility,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Dispatcher } from '../dispatch/dispatcher.js';
import { updatePlacement } from '../dispatch/lanes.js';
import { Presence } from './presence.js';

const RUNTIMES = `
  SELECT r.*, m.daemon_id, m.device_info, m.last_seen_at, 'local' AS runtime_mode,
    CASE WHEN r.offline_since IS NULL THEN 'online' ELSE 'offline' END AS status
  FROM runtimes r JOIN machines m ON m.id = r.machine_id WHERE r.workspace_id = $1`;

@Controller()
export class RuntimesController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly presence: Presence,
    private readonly dispatcher: Dispatcher,
  ) {}

  @Handles(listRuntimes)
  async list({ workspace_id, cursor = '0', limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace) {
    const rows = await this.store.query<Runtime & { position: string }>(
      `${RUNTIMES} AND r.position > $2 ORDER BY r.position LIMIT $3`,
      [workspace_id, cursor, limit + 1],
    );
    return toPage(rows, limit);
  }

  @Answers(findRuntime)
  async find({ workspace_id, runtime_id }: QueryInput<typeof findRuntime>) {
    const [runtime] = await this.store.query<Runtime>(`${RUNTIMES} AND r.id = $2`, [workspace_id, runtime_id]);
    return runtime ?? null;
  }

  @Handles(setRuntimeVisibility)
  async setVisibility({ workspace_id, runtime_id, visibility }: SetRuntimeVisibility, actor: Member) {
    const runtime = await this.find({ workspace_id, runtime_id });
    if (!runtime) throw runtimeNotFound();
    if (runtime.owner_id !== actor.user_id)
      throw new RetinueError('forbidden', "Only a runtime's owner can share it or make it private.");
    await this.store.transaction(async (transaction) => {
      await transaction.query('UPDATE runtimes SET visibility = $2, updated_at = now() WHERE id = $1', [
        runtime_id,
        visibility,
      ]);
      transaction.emit('runtime.visibility_changed', causedBy(actor), { runtime_id, visibility });
    });
    this.dispatcher.wake(runtime.machine_id);
    return { ...runtime, visibility };
  }

  @Answers(agentActivity)
  activity({ agents }: QueryInput<typeof agentActivity>) {
    return this.store.query<Pick<Agent, 'status' | 'runtime_mode'>>(
      `SELECT 'local' AS runtime_mode, CASE
         WHEN (SELECT true FROM tasks t WHERE t.agent_id = agent.id AND t.holds_slot AND t.completed_at IS NULL LIMIT 1) THEN 'working'
         WHEN (SELECT r.offline_since IS NULL FROM runtimes r WHERE r.id = agent.runtime_id) THEN 'idle'
         ELSE 'offline' END AS status
       FROM unnest($1::uuid[], $2::uuid[]) WITH ORDINALITY AS agent (id, runtime_id, index) ORDER BY index`,
      [agents.map(({ agent_id }) => agent_id), agents.map(({ runtime_id }) => runtime_id)],
    );
  }

  /** A raised cap or a move to another runtime can let waiting work start. */
  @OnEvent(['agent.updated'])
  async followAgent({ workspace_id, details }: DomainEvent<'agent.updated'>) {
    const placement = await this.bus.ask(placeAgent, { workspace_id, agent_id: details.agent_id });
    if (placement) this.dispatcher.wake(await updatePlacement(this.store, placement));
  }

  @OnEvent(['machine.revoked'])
  withdrawMachine({ workspace_id, details }: DomainEvent<'machine.revoked'>) {
    return this.presence.withdraw(details.machine_id, workspace_id);
  }
}
