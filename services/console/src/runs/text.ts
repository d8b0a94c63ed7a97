import type { TaskStatus, Obstacle, WaitReason } from '@retinue/contracts';
import { catalogue } from '../kit';
import { waitCauses } from '../people/waits';

export const t = catalogue({
  run: ['Run', '运行'],
  anyStatus: ['Any status', '全部状态'],
  noRuns: ['No runs yet', '暂无运行'],
  noRunsHint: [
    'Assign an issue to an agent, chat with one, or give it a task.',
    '把事项分配给智能体、与它聊天，或直接给它一个任务。',
  ],
  transcript: ['Transcript', '运行记录'],
  transcriptExpired: [
    'This transcript has expired: the operator keeps them for a limited time. The result is kept.',
    '此运行记录已过期：运维方只在有限时间内保留记录。运行结果仍会保留。',
  ],
  details: ['Details', '详情'],
  cancelRun: ['Cancel run', '取消运行'],
  cancelTitle: ['Cancel this run?', '取消此次运行？'],
  cancelBody: [
    'Its processes are stopped. What it has written so far is kept.',
    '其进程将被停止，已产生的内容会保留。',
  ],
  thinking: ['Thinking', '思考'],
  truncated: ['Cut at 256 KiB', '已在 256 KiB 处截断'],
  failed: ['Failed', '失败'],
  noOutput: ['No output', '无输出'],
  retriedAs: ['Open the automatic retry', '查看自动重试'],
  timeline: ['Timeline', '时间线'],
  waited: ['Waiting', '等待'],
  starting: ['Starting', '启动'],
  running: ['Running', '运行'],
  created: ['Created', '创建于'],
  startedBy: ['Started by', '发起人'],
  source: ['Source', '来源'],
  openIssue: ['Open the issue', '打开事项'],
  openChat: ['Open the chat', '打开聊天'],
  attempt: ['Attempt', '尝试次数'],
  passedOver: ['Passed over', '已跳过'],
  inheritedServers: ['Of those, inherited', '其中继承的'],
  counted: ['Counted as', '计入预算'],
  earlierAttempt: ['Earlier run', '上一次运行'],
  branch: ['Branch', '分支'],
  directory: ['Directory', '目录'],
  usage: ['Usage', '用量'],
  input: ['Input', '输入'],
  output: ['Output', '输出'],
  cacheRead: ['Cache read', '缓存读取'],
  cacheWrite: ['Cache write', '缓存写入'],
  receipt: ['Receipt', '回执'],
  revision: ['Revision', '版本'],
  tool: ['Tool', '工具'],
  toolDefault: ['The tool’s default', '工具默认'],
  isolation: ['Isolation', '隔离'],
  mcpServers: ['MCP servers', 'MCP 服务器'],
  variables: ['Variables', '变量'],
  giveTask: ['Give a task', '下达任务'],
  giveTaskTo: [(name: string) => `Give ${name} a task`, (name: string) => `给 ${name} 下达任务`],
  giveTaskHint: ['A run of its own, outside any issue or chat.', '一次独立的运行，不属于任何事项或聊天。'],
  prompt: ['Prompt', '提示词'],
  startRun: ['Start run', '开始运行'],
  activity: ['Activity', '活动'],
  period: ['Period', '时间范围'],
  days: [(days: string) => `${days} days`, (days: string) => `${days} 天`],
  failures: ['Failures', '失败'],
  tokens: ['Tokens', 'Token'],
  others: ['Others', '其他'],
  recent: ['Recent runs', '最近的运行'],
  viewAll: ['View all', '查看全部'],
});

export const taskStatusNames: Record<TaskStatus, string> = catalogue({
  deferred: ['Deferred', '已延后'],
  queued: ['Queued', '排队中'],
  dispatched: ['Starting', '启动中'],
  running: ['Running', '运行中'],
  completed: ['Completed', '已完成'],
  failed: ['Failed', '失败'],
  cancelled: ['Cancelled', '已取消'],
});

const waits = catalogue({
  because: [(cause: string) => `Waiting: ${cause}.`, (cause: string) => `等待中：${cause}。`],
  aboutToStart: ['About to start.', '即将开始。'],
});

export const describeWait = (reason: WaitReason): string =>
  reason === 'awaiting_pickup' ? waits.aboutToStart : waits.because(waitCauses[reason]);

export const obstacles: Record<Obstacle, string> = catalogue({
  offline: ['offline', '离线'],
  private: ['private', '私有'],
  sandbox_missing: ['cannot restrict the network', '无法限制网络'],
  out_of_quota: ['out of quota', '额度用尽'],
  rate_limited: ['rate limited', '被限流'],
});
