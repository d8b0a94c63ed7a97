import type { CreateAgent } from './api/agents.js';
import type { AgentDraft } from './api/drafts.js';

/** The request that creates the agent of a draft, and archives the draft. */
export function agentFromDraft({ id, runtime_id, draft }: AgentDraft): Omit<CreateAgent, 'workspace_id'> {
  const { permission_scope, member_ids, avatar_url, ...settings } = draft;
  const members = permission_scope === 'members' ? member_ids : [];
  const invocation_targets: CreateAgent['invocation_targets'] =
    permission_scope === 'workspace'
      ? [{ target_type: 'workspace' }]
      : members.map((target_id) => ({ target_type: 'member', target_id }));
  return {
    ...settings,
    draft_id: id,
    runtime_id,
    avatar_url: avatar_url || undefined,
    permission_mode: invocation_targets.length > 0 ? 'public_to' : 'private',
    invocation_targets,
  };
}
