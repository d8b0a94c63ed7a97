import { catalogue, counted } from '../kit';

export const t = catalogue({
  action: ['Action', '操作'],
  anyAction: ['Any action', '全部操作'],
  actor: ['Actor', '操作者'],
  anyone: ['Anyone', '所有人'],
  since: ['Since', '起始日期'],
  system: ['Retinue', 'Retinue'],
  verifying: ['Verifying the chain…', '正在校验哈希链…'],
  verified: [
    (count: number) => `Verified: ${counted(count, 'record')}, none edited, removed or reordered.`,
    (count: number) => `校验通过：共 ${count} 条记录，没有被修改、删除或调换顺序。`,
  ],
  broken: [
    (count: number) => `The chain is broken after record ${count}.`,
    (count: number) => `哈希链在第 ${count} 条记录之后断裂。`,
  ],
  verifyAgain: ['Verify again', '重新校验'],
  record: [(seq: number) => `Record ${seq}`, (seq: number) => `记录 ${seq}`],
  time: ['Time', '时间'],
  onBehalf: ['For', '代表'],
  summary: ['Details', '详情'],
  hash: ['Hash', '哈希'],
});

/** A whole action, or a family of them. */
export const actionNames = catalogue({
  agent: ['Agents', '智能体'],
  'agent.env_unlocked': ['Variables unlocked', '解锁变量'],
  'agent.mcp_unlocked': ['MCP servers unlocked', '解锁 MCP 服务器'],
  'agent.access_changed': ['Access changed', '更改访问权限'],
  request: ['Refused requests', '被拒绝的请求'],
  member: ['Members', '成员'],
  token: ['Tokens and sign-ins', '令牌与登录'],
  machine: ['Machines', '机器'],
  runtime: ['Runtimes', '运行时'],
  mcp_server: ['MCP servers', 'MCP 服务器'],
  'mcp.tool_called': ['MCP tool calls', 'MCP 工具调用'],
  'mcp.delivered': ['MCP credentials sent to a machine', '发送到机器的 MCP 凭据'],
  skill: ['Skills', '技能'],
  task: ['Runs', '运行'],
  issue: ['Issues', '事项'],
  squad: ['Squads', '小队'],
  repository: ['Repositories', '代码仓库'],
  webhook: ['Webhooks', 'Webhook'],
  workspace: ['Workspace', '工作区'],
});
