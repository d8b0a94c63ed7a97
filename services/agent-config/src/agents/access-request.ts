import { RetinueError, type AgentAccess, type AgentSettings } from '@retinue/contracts';

/** Returns nothing when the request leaves Access alone. */
export function requestedAccess({ permission_mode, invocation_targets }: AgentSettings): AgentAccess | undefined {
  if (!permission_mode && !invocation_targets) return undefined;
  const targets = invocation_targets ?? [];
  if (permission_mode === 'public_to' && targets.length === 0) {
    throw RetinueError.invalid(
      'invocation_targets',
      'must name the workspace or a member when permission_mode is public_to',
    );
  }
  if (permission_mode !== 'public_to' && targets.length > 0) {
    throw RetinueError.invalid('permission_mode', 'must be public_to when invocation_targets are given');
  }
  if (targets.some(({ target_type }) => target_type === 'workspace')) return { everyone: true, member_ids: [] };
  const memberIds = targets.map(({ target_id }) => {
    if (!target_id) throw RetinueError.invalid('invocation_targets', 'must give each member a target_id');
    return target_id;
  });
  return { everyone: false, member_ids: [...new Set(memberIds)] };
}
