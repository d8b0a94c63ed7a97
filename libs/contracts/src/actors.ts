import type { Origin } from './origins.js';

export const ROLES = ['owner', 'admin', 'member'] as const;
export type Role = (typeof ROLES)[number];

export interface Anonymous {
  kind: 'anonymous';
  /** The network address that the call came from. */
  address?: string;
}

/** Someone signed in, outside any workspace. */
export interface Person {
  kind: 'person';
  user_id: string;
  /** The token or session that the call came with. */
  token_id?: string;
}

export interface Member {
  kind: 'member';
  user_id: string;
  workspace_id: string;
  role: Role;
  token_id?: string;
}

/** A run calls the API as this actor. It has no role: it never inherits its owner's or its originator's. */
export interface RunActor {
  kind: 'run';
  workspace_id: string;
  agent_id: string;
  task_id: string;
  conversation_id: string;
  originator_id: string;
  /** The skills that it was given, and may download. */
  skill_hashes: string[];
  origin: Origin;
  /** This field and the next two follow from the origin. A one-off run has none of them. */
  turn_id: string | null;
  issue_id: string | null;
  chat_id: string | null;
  read_only: boolean;
}

/** Whose Access counts: a member's own, or that of the person who began the chain that led to a run. */
export const originatorOf = (actor: Member | RunActor): string =>
  actor.kind === 'run' ? actor.originator_id : actor.user_id;

/** Who is calling, as established by the gateway. */
export type Actor = Anonymous | Person | Member | RunActor;

export const isAdmin = (actor: Actor): actor is Member => actor.kind === 'member' && actor.role !== 'member';

/** The names of the actions whose rule holds, for a reply's `can`. */
export const allowed = <Action extends string>(rules: Record<Action, boolean>): Action[] =>
  (Object.keys(rules) as Action[]).filter((action) => rules[action]);

/** An agent's owner and the workspace's admins manage it. */
export const manages = (actor: Actor, ownerId: string): boolean =>
  actor.kind === 'member' && (actor.role !== 'member' || actor.user_id === ownerId);
