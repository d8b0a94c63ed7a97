import type { Member, Person } from '../actors.js';
import type { RuntimeMode } from '../api/runtimes.js';
import type { Network } from '../api/sandbox-shapes.js';
import { declarationsOf } from './declarations.js';
import type { AgentKey, OnAgent } from './keys.js';

const { read, command } = declarationsOf('access');

/** With a workspace, by id or slug, the answer is a member of it or `workspace_not_found`. */
export const authenticatePerson = read<{ token: string; workspace?: string }, Person | Member>('authenticatePerson');

export interface SignInLinkRequest {
  email?: string;
  /** A workspace's slug says which account is meant, where several have the address. */
  member_of?: string;
  /** Without this, the link hands over an account whose address is not proved. */
  same_person?: boolean;
}
/** Creates the first owner and workspace if there is nobody yet, and issues a one-time sign-in code. */
export const issueSignInCode = command<SignInLinkRequest, { code: string }>('issueSignInCode', { once: true });

/** Lets whoever next signs in through the provider with this address have its account. */
export const unlinkIdentity = command<{ email: string }, object>('unlinkIdentity', { once: true });

/** Names people by id, whether or not they are still members. Ids of anything else are left out. */
export const namePeople = read<{ user_ids: string[] }, { id: string; name: string; email: string }[]>('namePeople');

export interface EnrolledWorkspaces {
  owner_id: string;
  daemon_id: string;
  mode: RuntimeMode;
  workspace_ids: string[];
}
export const describeMachine = read<{ machine_id: string }, EnrolledWorkspaces | null>('describeMachine');

/** Who may run an agent besides its owner. */
export interface AgentAccess {
  everyone: boolean;
  member_ids: string[];
}

export interface AgentGrant extends AgentAccess {
  agent_id: string;
  owner_id: string;
  /** Whether the member who asked may run it. */
  may_run: boolean;
  /** Its owner has left the workspace. */
  is_orphaned: boolean;
  /** Orders and pages a workspace's agents. */
  position: string;
}

/** Written before the agent's own row, so it leaves no audit record. */
export const createGrant = command<OnAgent & { access: AgentAccess }>('createGrant', { once: true });
/** With `only_narrow` the whole change is judged, and only the part that takes Access away is made. */
export const changeGrant = command<OnAgent & { access: AgentAccess; only_narrow?: boolean }, { changed: boolean }>(
  'changeGrant',
  { once: true },
);
export const dropGrants = command<{ agent_ids: string[] }>('dropGrants');

/** The grants of the agents this member can see, in list order. */
export const visibleGrants = read<
  { actor: Member; agent_ids?: string[]; after?: string; limit?: number },
  AgentGrant[]
>('visibleGrants');

/** These people may run an agent. Null means every member. */
export type Runners = string[] | null;

export interface RunCheck {
  owner_id: string;
  runner_ids: Runners;
  /** Of the people asked about, these may run the agent now. */
  allowed_ids: string[];
  /** Whether the given machine, if any, is still enrolled in the workspace. */
  machine_enrolled: boolean;
  workspace_context: string;
  workspace_network: Network;
}
/** A hidden agent has no grant: `hidden_owner_id` names the one person who may run it. */
export const checkRun = read<
  AgentKey & { user_ids: string[]; machine_id?: string; hidden_owner_id?: string | null },
  RunCheck | null
>('checkRun');

export interface WorkspaceFacts {
  issue_prefix: string;
  max_chain_links: number;
  max_chain_runs: number;
  network: Network;
  people: { id: string; name: string; is_member: boolean }[];
  grants: { agent_id: string; owner_id: string; may_run: boolean; runner_ids: Runners }[];
}
/** `may_run` is judged for `user_id`. Null in place of ids means every member, or every agent that person may run. */
export const describeWorkspace = read<
  { workspace_id: string; user_id: string | null; user_ids: string[] | null; agent_ids: string[] | null },
  WorkspaceFacts
>('describeWorkspace');
