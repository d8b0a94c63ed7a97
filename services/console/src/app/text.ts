import { catalogue } from '../kit';

export const t = catalogue({
  main: ['Main navigation', '主导航'],
  skip: ['Skip to the content', '跳到正文'],
  palette: ['Search or jump to…', '搜索或跳转…'],
  switchWorkspace: ['Switch workspace', '切换工作区'],
  newWorkspace: ['Create a workspace', '创建工作区'],
  newIssue: ['New issue', '新建事项'],
  newAgent: ['New agent', '新建智能体'],
  connectMachine: ['Connect a machine', '连接机器'],
  account: ['Account', '账户'],
  apiReference: ['API reference', 'API 参考'],
  signOut: ['Sign out', '退出登录'],
  workspace: ['Workspace', '工作区'],
  cutOff: [
    'Your session here has ended. Copy any unsaved text, then reload.',
    '此处的会话已结束。请先复制未保存的内容，再刷新页面。',
  ],
  offline: ['Offline. What you see may be out of date. Reconnecting…', '已离线，显示的内容可能已过期。正在重新连接…'],
});
