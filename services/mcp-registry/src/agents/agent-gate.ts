import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  findRuntime,
  isApprovedFor,
  loadRuntimesOf,
  noteChange,
  ownersOf,
  reachAgent,
  RetinueError,
  type Member,
  type Placed,
  type Runtime,
} from '@retinue/contracts';
import { toolById } from '@retinue/harnesses';
import { Store, type Transaction } from '@retinue/store';

export interface AgentChange {
  agent_id: string;
  actor: Member;
  /** The agent's new revision calls the change by this name. */
  field: string;
  /** It gives the agent a server, which its tool must then be able to take. */
  adds: boolean;
}

export const takesManagedMcp = (runtime: Runtime | null): boolean =>
  !runtime || toolById(runtime.provider)?.managedMcp === true;

export function assertTakesMcp(runtime: Runtime | null): void {
  if (takesManagedMcp(runtime)) return;
  throw RetinueError.invalid(
    'agent_id',
    `runs on ${toolById(runtime!.provider)?.label}, which takes no MCP servers from Retinue`,
  );
}

export interface ReachedAgent {
  owner_id: string;
  runtime: Runtime | null;
  /** This says whether the agent inherits that runtime's own servers. */
  inherits: boolean;
  /** This says whether that runtime gets the secrets that the agent's owner did not set. */
  isApproved: boolean;
  /** These people own that runtime and its fallbacks. */
  machineOwners: string[];
}

/** Agents belong to other services, which are asked who may see and change one. */
@Injectable()
export class AgentGate {
  constructor(
    private readonly bus: Bus,
    private readonly store: Store,
  ) {}

  async reach(agent_id: string, actor: Member, manage = false): Promise<ReachedAgent> {
    const agent = await this.bus.ask(reachAgent, { actor, agent_id, manage });
    const runtimes = (await this.runtimesOf(actor.workspace_id, [agent]))(agent);
    const runtime = runtimes.find(({ id }) => id === agent.runtime_id) ?? null;
    return {
      owner_id: agent.owner_id,
      runtime,
      isApproved: !runtime || isApprovedFor(agent, runtime.owner_id),
      inherits: agent.inherit_runtime_mcp,
      machineOwners: ownersOf(runtimes),
    };
  }

  runtimesOf(workspace_id: string, agents: Placed[]): Promise<(agent: Placed) => Runtime[]> {
    return loadRuntimesOf(agents, (runtime_id) => this.bus.ask(findRuntime, { workspace_id, runtime_id }));
  }

  /** @param write Says whether it changed anything. */
  async change(
    { agent_id, actor, field, adds }: AgentChange,
    write: (transaction: Transaction, agent: ReachedAgent) => Promise<boolean>,
  ): Promise<void> {
    const agent = await this.reach(agent_id, actor, true);
    if (adds) assertTakesMcp(agent.runtime);
    const changed = await this.store.transaction(async (transaction) => {
      await lockAgent(transaction, agent_id);
      return write(transaction, agent);
    });
    if (changed) await this.bus.command(noteChange, { actor, agent_id, field });
  }
}

/** The agent may have no row here yet, so there is none to lock. */
export async function lockAgent(transaction: Transaction, agentId: string): Promise<void> {
  await transaction.lock(`mcp.${agentId}`);
}
