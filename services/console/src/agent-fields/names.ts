import type { Agent, DraftFields, PermissionScope } from '@retinue/contracts';
import { catalogue, fieldLabels } from '../kit';

export const scopeNames: Record<PermissionScope, string> = catalogue({
  private: ['Only me', '仅自己'],
  workspace: ['Entire workspace', '整个工作区'],
  members: ['Specific people', '指定成员'],
});

/** By their names in the API. */
export const settingNames = {
  ...fieldLabels,
  ...catalogue({
    managed_model: ['Managed by runtime', '由运行时管理'],
    skills: ['Skills', '技能'],
    secret_approval: ['Approval of secrets', '机密审批'],
    mcp_assignments: ['Shared MCP servers', '共享 MCP 服务器'],
    awaited_secrets: ['Secrets still to be set', '待设置的密钥'],
    integrations: ['Integrations', '集成'],
    access: ['Access', '访问权限'],
    archived: ['Archived or restored', '归档或恢复'],
  }),
};

export type AccessFields = Pick<DraftFields, 'permission_scope' | 'member_ids'>;

export function accessOf({ invocation_targets, visibility }: Agent): AccessFields {
  if (visibility === 'workspace') return { permission_scope: 'workspace', member_ids: [] };
  return {
    permission_scope: invocation_targets.length > 0 ? 'members' : 'private',
    member_ids: invocation_targets.map(({ target_id }) => target_id!),
  };
}
