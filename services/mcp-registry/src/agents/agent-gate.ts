import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { findRuntime, noteChange, reachAgent, RetinueError, type Member, type Runtime } from '@retinue/contracts';
import { toolById } from '@retinue/harnesses';
import { Store, type Transaction } from '@retinue/store';

export interface AgentChange {
  agent_id: string;
  actor: Member;
  /** What the agent's new revision calls the change. */
  field: string;
  /** It gives the agent a server, which its tool must then be able to take. */
  adds: boolean;
}

export const takesManagedMcp = (runtime: Runtime | null): boolean =>
  !runtime || toolById(runtime.provider)?.managedMcp === true;

/** Agents belong to other services, which are asked who may see and change one. */
@Injectable()
export class AgentGate {
  constructor(
    private readonly bus: Bus,
    private readonly store: Store,
  ) {}

  /** Returns the agent's runtime, if it has one, and whether it inherits that runtime's own servers. */
  async reach(
    agent_id: string,
    actor: Member,
    manage = false,
  ): Promise<{ runtime: Runtime | null; inherits: boolean }> {
    const { workspace_id } = actor;
    const { runtime_id, inherit_runtime_mcp } = await this.bus.ask(reachAgent, { actor, agent_id, manage });
    const runtime = runtime_id === null ? null : await this.bus.ask(findRuntime, { workspace_id, runtime_id });
    return { runtime, inherits: inherit_runtime_mcp };
  }

  /** @param write Says whether it changed anything. */
  async change(
    { agent_id, actor, field, adds }: AgentChange,
    write: (transaction: Transaction) => Promise<boolean>,
  ): Promise<void> {
    const { runtime } = await this.reach(agent_id, actor, true);
    if (adds && !takesManagedMcp(runtime)) {
      throw RetinueError.invalid(
        'agent_id',
        `runs on ${toolById(runtime!.provider)?.label}, which takes no MCP servers from Retinue`,
      );
    }
    const changed = await this.store.transaction(async (transaction) => {
      await lockAgent(transaction, agent_id);
      return write(transaction);
    });
    if (changed) await this.bus.ask(noteChange, { actor, agent_id, field });
  }
}

/** The agent may have no row here yet, so there is none to lock. */
export async function lockAgent(transaction: Transaction, agentId: string): Promise<void> {
  await transaction.lock(`mcp.${agentId}`);
}
