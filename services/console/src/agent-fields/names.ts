import type { Agent, DraftFields, PermissionScope } from '@retinue/contracts';
import { catalogue } from '../kit';

export const scopeNames: Record<PermissionScope, string> = catalogue({
  private: ['Only me', '仅自己'],
  workspace: ['Entire workspace', '整个工作区'],
  members: ['Specific people', '指定成员'],
});

/** By their names in the API. */
export const settingNames = catalogue({
  name: ['Name', '名称'],
  description: ['Description', '描述'],
  instructions: ['Instructions', '指令'],
  conversation_starters: ['Conversation starters', '对话开场白'],
  avatar_url: ['Avatar', '头像'],
  runtime_id: ['Runtime', '运行时'],
  fallback_runtimes: ['Fallback runtimes', '备用运行时'],
  budget: ['Budget', '预算'],
  model: ['Model', '模型'],
  managed_model: ['Managed by runtime', '由运行时管理'],
  thinking_level: ['Thinking level', '思考级别'],
  service_tier: ['Service tier', '服务等级'],
  custom_args: ['Custom arguments', '自定义参数'],
  custom_env: ['Environment variables', '环境变量'],
  max_concurrent_tasks: ['Concurrency limit', '并发上限'],
  skills: ['Skills', '技能'],
  disabled_runtime_skills: ['Hidden machine skills', '已隐藏的机器技能'],
  inherit_runtime_mcp: ['Inherited MCP servers', '继承的 MCP 服务器'],
  network: ['Network', '网络'],
  allowed_hosts: ['Allowed hosts', '允许的主机'],
  mcp_config: ['MCP servers', 'MCP 服务器'],
  mcp_assignments: ['Shared MCP servers', '共享 MCP 服务器'],
  awaited_secrets: ['Secrets still to be set', '待设置的密钥'],
  integrations: ['Integrations', '集成'],
  access: ['Access', '访问权限'],
  archived: ['Archived or restored', '归档或恢复'],
});

export type AccessFields = Pick<DraftFields, 'permission_scope' | 'member_ids'>;

export function accessOf({ invocation_targets, visibility }: Agent): AccessFields {
  if (visibility === 'workspace') return { permission_scope: 'workspace', member_ids: [] };
  return {
    permission_scope: invocation_targets.length > 0 ? 'members' : 'private',
    member_ids: invocation_targets.map(({ target_id }) => target_id!),
  };
}
