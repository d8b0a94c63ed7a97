/** This file alone decides who may read a task. Lists and statistics hand the same rights to their queries. */
import { AUDIENCES, isAdmin, manages, type Audience, type Member, type RunActor } from '@retinue/contracts';
import type { TaskRow } from './task.entity.js';

export type Reader = Member | RunActor;

export interface ReadingRights {
  workspace_id: string;
  /** A member reads the tasks whose originator they are. */
  user_id: string | null;
  /** A run reads the tasks of its own conversation, and no others. */
  conversation_id: string | null;
  /** The reader belongs to these audiences, whoever owns the agent. */
  audiences: Audience[];
  /** The reader belongs to these audiences for the agents that they own. */
  own_agent_audiences: Audience[];
}

/** `owner_id` names the owner of the task's agent. */
export type Guarded = Pick<TaskRow, 'workspace_id' | 'conversation_id' | 'originator_id' | 'audience'> & {
  owner_id: string;
};

const audiencesOf = (group: 'managers' | 'members'): Audience[] =>
  (Object.keys(AUDIENCES) as Audience[]).filter((audience) => AUDIENCES[audience][group]);

export function rightsOf(reader: Reader): ReadingRights {
  const { workspace_id } = reader;
  if (reader.kind === 'run') {
    const { conversation_id } = reader;
    return { workspace_id, user_id: null, conversation_id, audiences: [], own_agent_audiences: [] };
  }
  return {
    workspace_id,
    user_id: reader.user_id,
    conversation_id: null,
    audiences: audiencesOf(isAdmin(reader) ? 'managers' : 'members'),
    own_agent_audiences: audiencesOf('managers'),
  };
}

export function mayRead(reader: Reader, task: Guarded): boolean {
  const { workspace_id, user_id, conversation_id, audiences, own_agent_audiences } = rightsOf(reader);
  if (task.workspace_id !== workspace_id) return false;
  if (task.originator_id === user_id || task.conversation_id === conversation_id) return true;
  return (task.owner_id === user_id ? own_agent_audiences : audiences).includes(task.audience);
}

/** Of those who may read a task, its originator and its agent's managers may also cancel it. */
export const mayCancel = (reader: Reader, { originator_id, owner_id }: Guarded): boolean =>
  manages(reader, originator_id) || manages(reader, owner_id);

/** A receipt tells of the agent's configuration, which the task's other readers may have no right to see. */
export const maySeeReceipt = (reader: Reader, task: Guarded): boolean =>
  reader.kind === 'run' || mayCancel(reader, task);
