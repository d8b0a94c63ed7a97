/**
 * Who may read a task besides its originator, who always may. `managers` are the agent's owner and the workspace's
 * admins, and `members` are everyone in the workspace.
 */
export const AUDIENCES = {
  originator: { managers: false, members: false },
  managers: { managers: true, members: false },
  workspace: { managers: true, members: true },
} as const;
export type Audience = keyof typeof AUDIENCES;

/** An audience, worked out for one task. */
export interface Readers {
  everyone: boolean;
  admins: boolean;
  member_ids: string[];
}

/** `owner_id` names the owner of the task's agent. */
export function readersOf(task: { audience: Audience; originator_id: string; owner_id: string }): Readers {
  const { managers, members } = AUDIENCES[task.audience];
  return {
    everyone: members,
    admins: managers,
    member_ids: [task.originator_id, ...(managers ? [task.owner_id] : [])],
  };
}
