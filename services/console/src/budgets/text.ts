import { catalogue } from '../kit';

export const t = catalogue({
  budget: ['Budget', '预算'],
  agentHint: [
    'A run that reaches a limit is stopped. Once the month’s is used up, new runs wait until it is raised or the month turns.',
    '达到上限的运行会被停止。本月预算用完后，新的运行将等待，直到上限提高或进入下个月。',
  ],
  workspaceHint: [
    'For all agents together, by calendar month in UTC. Once it is used up, runs are stopped and new ones wait.',
    '适用于所有智能体的总和，按 UTC 自然月计算。用完后，运行会被停止，新的运行将等待。',
  ],
  tokensThisMonth: ['Tokens this month', '本月 Token'],
  costThisMonth: ['Cost this month', '本月费用'],
  of: [
    (spent: string, limit: string) => `${spent} of ${limit}`,
    (spent: string, limit: string) => `${spent} / ${limit}`,
  ],
  usedUp: ['This month’s budget is used up, so new runs wait.', '本月预算已用完，新的运行将等待。'],
  monthly_tokens: ['Tokens a month', '每月 Token 数'],
  monthly_usd: ['US dollars a month', '每月美元'],
  run_tokens: ['Tokens a run', '每次运行 Token 数'],
  run_usd: ['US dollars a run', '每次运行美元'],
  limits: ['Limits', '上限'],
  limitsHint: [
    'Tokens count whole: input, output and cache. 500k and 200m are understood.',
    'Token 全部计入：输入、输出和缓存。可写作 500k 或 200m。',
  ],
  noLimit: ['No limit', '无上限'],
  prices: ['Prices', '价格'],
  pricesHint: [
    'US dollars for a million tokens. A model with no price here counts at the cost that its tool reports. If that is none or 0, it counts at 5 for input and 25 for output.',
    '每百万 Token 的美元价格。此处未列出的模型按其工具报告的费用计算；若未报告或为 0，则按输入 5、输出 25 计算。',
  ],
  model: ['Model, or prefix*', '模型或前缀*'],
  input: ['Input', '输入'],
  output: ['Output', '输出'],
  cache_read: ['Cache read', '缓存读取'],
  cache_write: ['Cache write', '缓存写入'],
  addPrice: ['Add a price', '添加价格'],
  removePrice: ['Remove this price', '移除此价格'],
  adminsOnly: ['Only admins can change this.', '只有管理员可以更改。'],
});
