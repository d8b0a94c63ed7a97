import type { AgentSettings } from './api/agent-shapes.js';
import type { CreateAgent } from './api/agents.js';
import type { AgentDraft, DraftFields } from './api/drafts.js';

/** Access as an agent takes it. Specific people with nobody chosen is the owner alone. */
export function accessFromScope({
  permission_scope,
  member_ids,
}: Pick<DraftFields, 'permission_scope' | 'member_ids'>): Pick<
  AgentSettings,
  'permission_mode' | 'invocation_targets'
> {
  const members = permission_scope === 'members' ? member_ids : [];
  const invocation_targets: AgentSettings['invocation_targets'] =
    permission_scope === 'workspace'
      ? [{ target_type: 'workspace' }]
      : members.map((target_id) => ({ target_type: 'member', target_id }));
  return { permission_mode: invocation_targets.length > 0 ? 'public_to' : 'private', invocation_targets };
}

/** The request that creates the agent of a draft, and archives the draft if it has an id. */
export function agentFromDraft({
  id,
  runtime_id,
  draft,
}: Pick<AgentDraft, 'runtime_id' | 'draft'> & { id?: string }): Omit<CreateAgent, 'workspace_id'> {
  const { permission_scope, member_ids, avatar_url, ...settings } = draft;
  return {
    ...settings,
    ...accessFromScope({ permission_scope, member_ids }),
    draft_id: id,
    runtime_id,
    avatar_url: avatar_url || undefined,
  };
}
