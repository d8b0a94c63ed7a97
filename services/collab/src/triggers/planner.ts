import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { isFinal, originatorOf, type TriggerOutcome, type TriggerStatus } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Any, IsNull } from 'typeorm';
import { Directory, refusalToRun, type Caller, type KnownAgent, type Participants } from '../directory.js';
import { SquadRow } from '../squads/squad.entity.js';
import { readTurns } from '../turns/turn-outcomes.js';
import { TurnRow } from '../turns/turn.entity.js';
import { openTurnsOf } from '../turns/turns.queries.js';

export interface Target {
  type: 'agent' | 'squad';
  id: string;
}

/** A call is a target together with the agent that would run for it. */
export interface Call {
  target: Target;
  name?: string;
  agent?: KnownAgent;
  refusal?: TriggerStatus;
}

export interface Plan {
  caller: Caller;
  participants: Participants;
  calls: Call[];
}

/** A source is what calls on agents: a comment, or one assignment. */
export interface Source {
  id: string;
  comment?: { thread_id: string; content: string };
}

export const outcomeOf = ({ target, name }: Call, status: TriggerStatus, task_id?: string): TriggerOutcome => ({
  target_type: target.type,
  target_id: target.id,
  target_name: status === 'invocation_not_allowed' ? undefined : name,
  status,
  task_id,
});

/** Asks the other services all that `fire` needs, so that no call is made while an issue is locked. */
@Injectable()
export class Planner {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly directory: Directory,
  ) {}

  /** @param others The plan's participants include these people and agents too. */
  async plan(
    caller: Caller,
    issueId: string | undefined,
    targets: Target[],
    others: (string | null | undefined)[],
  ): Promise<Plan> {
    const squads = await this.squadsAmong(targets, caller);
    const agentIds = targets.map(({ type, id }) => (type === 'agent' ? id : squads.get(id)?.leader_id));
    const [participants] = await Promise.all([
      this.directory.lookUp(caller, [...agentIds, ...others, originatorOf(caller)]),
      issueId && targets.length > 0 && this.closeEndedTurns(issueId),
    ]);
    const calls = targets.map((target, index): Call => {
      const agent = participants.agents.get(agentIds[index] ?? '');
      const isSelf = caller.kind === 'run' && caller.issue_id === issueId && caller.agent_id === agentIds[index];
      const name = target.type === 'squad' ? squads.get(target.id)?.name : agent?.name;
      return { target, name, agent, refusal: isSelf ? 'already_running' : refusalToRun(agent) };
    });
    return { caller, participants, calls };
  }

  private async squadsAmong(targets: Target[], { workspace_id }: Caller): Promise<Map<string, SquadRow>> {
    const ids = targets.filter(({ type }) => type === 'squad').map(({ id }) => id);
    if (ids.length === 0) return new Map();
    const squads = await this.store.manager.findBy(SquadRow, { id: Any(ids), workspace_id, archived_at: IsNull() });
    return new Map(squads.map((squad) => [squad.id, squad]));
  }

  /**
   * A task that was cancelled a moment ago must not swallow a comment. So a turn stays open only if the scheduler says
   * that its task is unfinished, or if the scheduler knows nothing of it and its command is still on its way.
   */
  private async closeEndedTurns(issueId: string): Promise<void> {
    const open = await openTurnsOf(this.store, issueId);
    if (open.length === 0) return;
    const turnIds = open.map(({ id }) => id);
    const tasks = await readTurns(this.bus, turnIds).catch((err: unknown) => {
      this.bus.log.warn({ err }, 'waiting turns take no more comments');
      return [];
    });
    const known = new Set(tasks.map(({ turn_id }) => turn_id));
    const unfinished = new Set(tasks.filter(({ status }) => !isFinal(status)).map(({ turn_id }) => turn_id));
    const ended = open.filter(({ id, is_on_its_way }) => (known.has(id) ? !unfinished.has(id) : !is_on_its_way));
    // One statement for each turn holds no lock while it waits for another, so it cannot deadlock with a comment.
    for (const { id } of ended) await this.store.manager.update(TurnRow, { id }, { open: false });
  }
}
