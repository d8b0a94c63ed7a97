import type { ChangeType } from './api/live.js';

/** A change for the live stream. Without `readers`, every member may hear of it. */
export interface ChangeNote {
  type: ChangeType;
  id?: string | null;
  issue_id?: string | null;
  chat_id?: string | null;
  agent_id?: string | null;
  readers?: string[] | null;
  admins_too?: boolean;
}
