import type { IssueStatus, Priority, SquadOutcome, TriggerStatus } from '@retinue/contracts';
import { catalogue } from '../kit';

export const t = catalogue({
  newIssue: ['New issue', '新建事项'],
  createIssue: ['Create issue', '创建事项'],
  editIssue: ['Edit the issue', '编辑事项'],
  searchIssues: ['Search issues', '搜索事项'],
  view: ['View', '视图'],
  list: ['List', '列表'],
  board: ['Board', '看板'],
  open: ['Open', '未关闭'],
  anyStatus: ['Any status', '全部状态'],
  anyPriority: ['Any priority', '全部优先级'],
  anyAssignee: ['Any assignee', '全部负责人'],
  noIssues: ['No open issues', '没有未关闭的事项'],
  noIssuesHint: [
    'Write down what needs doing, and assign it to an agent, a squad or a person.',
    '写下要做的事，然后分配给智能体、小队或成员。',
  ],
  pickToMention: ['Open an issue to mention this agent in a comment:', '打开一个事项，在评论中提及此智能体：'],
  title: ['Title', '标题'],
  markdown: ['Markdown', 'Markdown'],
  priority: ['Priority', '优先级'],
  assignee: ['Assignee', '负责人'],
  unassigned: ['Unassigned', '未分配'],
  findAssignee: ['Find an agent, a squad or a person', '查找智能体、小队或成员'],
  ref: ['Branch, tag or commit', '分支、标签或提交'],
  defaultBranch: ['The default branch', '默认分支'],
  statusOf: [
    (key: string, status: string) => `Status of ${key}: ${status}`,
    (key: string, status: string) => `${key} 的状态：${status}`,
  ],
  activity: ['Activity', '动态'],
  details: ['Details', '详情'],
  openedBy: [(name: string) => `Opened by ${name}`, (name: string) => `由 ${name} 创建`],
  parent: ['Parent issue', '父事项'],
  children: ['Sub-issues', '子事项'],
  rerun: ['Start again from scratch', '从头重新运行'],
  deleteBody: ['Its comments are deleted, and its runs are cancelled.', '其评论将被删除，运行将被取消。'],
  runLog: ['Run log', '运行日志'],
  noRuns: ['No agent has worked on this yet.', '还没有智能体处理过此事项。'],
  viewRun: ['View the run', '查看运行'],
  cancelRun: ['Cancel run', '取消运行'],
  earlier: ['Show earlier comments', '显示更早的评论'],
  comment: ['Comment', '评论'],
  commentHint: ['Leave a comment. Type @ to mention someone.', '发表评论。输入 @ 可提及他人。'],
  mentions: ['Mention', '提及'],
  reply: ['Reply', '回复'],
  replyingTo: [(name: string) => `Replying to ${name}`, (name: string) => `正在回复 ${name}`],
  editComment: ['Edit the comment', '编辑评论'],
  editHint: ['An edit starts no agent.', '编辑不会触发智能体。'],
  deleteComment: ['Delete this comment?', '删除此评论？'],
  deleteCommentBody: ['Replies to it stay.', '对它的回复会保留。'],
  deleted: ['This comment was deleted.', '此评论已删除。'],
  commentBy: [(name: string) => `the comment by ${name}`, (name: string) => `${name} 的评论`],
  startsNobody: ['Starts no agent', '不会触发智能体'],
  willWait: [(cause: string) => `will wait: ${cause}`, (cause: string) => `将等待：${cause}`],
  someone: ['Someone mentioned', '被提及的对象'],
});

export const issueStatusNames: Record<IssueStatus, string> = catalogue({
  backlog: ['Backlog', '待规划'],
  todo: ['Todo', '待办'],
  in_progress: ['In progress', '进行中'],
  in_review: ['In review', '审核中'],
  blocked: ['Blocked', '受阻'],
  done: ['Done', '已完成'],
  cancelled: ['Cancelled', '已取消'],
});

export const priorityNames: Record<Priority, string> = catalogue({
  none: ['No priority', '无优先级'],
  low: ['Low', '低'],
  medium: ['Medium', '中'],
  high: ['High', '高'],
  urgent: ['Urgent', '紧急'],
});

/** Each follows a name. */
export const triggerPhrases: Record<TriggerStatus, string> = catalogue({
  queued: ['will start', '将开始运行'],
  coalesced: ['will read this in its waiting run', '将在等待中的运行里读到此评论'],
  deferred: ['will read this after its current run', '将在当前运行结束后读到此评论'],
  invocation_not_allowed: ['will not start: you may not run it', '不会运行：你无权运行它'],
  agent_archived: ['will not start: it is archived', '不会运行：已归档'],
  agent_unbound: ['will not start: it has no runtime', '不会运行：没有运行时'],
  already_running: ['is running already', '已在运行'],
  chain_limit_reached: ['will not start: the chain is at its limit', '不会运行：触发链已达上限'],
});

export const squadOutcomeNames: Record<SquadOutcome, string> = catalogue({
  action: ['Delegated', '已委派'],
  no_action: ['Nothing to do', '无需处理'],
  failed: ['Could not delegate', '委派失败'],
});
