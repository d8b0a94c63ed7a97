import type { Actor, Member, RunActor } from './actors.js';
import type { ActorType } from './api/audit.js';
import { EVENT_TYPES, type EventDetails, type EventType } from './event-types.js';
import type { TaskContext } from './runs.js';
import type { JsonObject } from './schema/index.js';

export interface DomainEvent<Type extends EventType = EventType> {
  id: string;
  type: Type;
  workspace_id: string;
  actor_type: ActorType;
  actor_id: string | null;
  run_id: string | null;
  originator_id: string | null;
  details: EventDetails[Type] & JsonObject;
  created_at: string;
  /** Only the events of a task have this, and those that an earlier release published do not. */
  task?: TaskContext;
}

/** Who caused an event, and where. With no actor, the system did. */
export interface Cause {
  workspace_id: string;
  actor?: Actor;
  task?: TaskContext;
}

export const causedBy = (actor: Member | RunActor): Cause => ({ workspace_id: actor.workspace_id, actor });

export function newEvent<Type extends EventType>(
  type: Type,
  { workspace_id, actor, task }: Cause,
  details: EventDetails[Type],
): DomainEvent<Type> {
  const event = {
    id: crypto.randomUUID(),
    type,
    workspace_id,
    actor_id: null,
    run_id: null,
    originator_id: null,
    details: details as DomainEvent<Type>['details'],
    created_at: new Date().toISOString(),
    ...(task && { task }),
  };
  if (!actor || actor.kind === 'anonymous') return { ...event, actor_type: 'system' };
  if (actor.kind !== 'run') return { ...event, actor_type: 'user', actor_id: actor.user_id };
  return {
    ...event,
    actor_type: 'agent',
    actor_id: actor.agent_id,
    run_id: actor.task_id,
    originator_id: actor.originator_id,
  };
}

/** A type that only another release declares counts as audited, so that its record is never dropped. */
export const isAudited = (type: string): boolean => EVENT_TYPES[type as EventType]?.isAudited ?? true;

/**
 * An audited event's subject has exactly four tokens, which lets one filter choose all of those and no other.
 * No filter looks at the second token, because events that earlier releases published have other words there.
 */
export const eventSubject = ({ type }: Pick<DomainEvent, 'type'>): string =>
  `events.domain.${type}${isAudited(type) ? '' : '.unaudited'}`;
