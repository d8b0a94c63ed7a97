import type { Member } from '../actors.js';

export interface AgentKey {
  workspace_id: string;
  agent_id: string;
}

export interface RuntimeKey {
  workspace_id: string;
  runtime_id: string;
}

export interface OnAgent {
  actor: Member;
  agent_id: string;
}
