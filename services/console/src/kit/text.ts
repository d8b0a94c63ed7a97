import { catalogue } from './catalogue';

export const t = catalogue({
  loading: ['Loading', '加载中'],
  working: ['Working…', '处理中…'],
  failed: ['This could not be loaded', '加载失败'],
  missing: ['Not found', '未找到'],
  missingHint: ['It may have been deleted, or it is not yours to see.', '它可能已被删除，或者你无权查看。'],
  notAllowed: ['This is not open to you', '你无权访问'],
  unreachable: ['The server cannot be reached. Check your connection.', '无法连接服务器，请检查网络。'],
  item: [(number: number) => `item ${number}`, (number: number) => `第 ${number} 项`],
  problem: [
    (subject: string, rule: string) => `${subject}: ${rule}.`,
    (subject: string, rule: string) => `${subject}：${rule}。`,
  ],
  showNews: ['Show what is new', '查看新动态'],
  unsaved: ['Unsaved changes', '有未保存的更改'],
  discard: ['Discard', '放弃更改'],
  leaveTitle: ['Leave without saving?', '不保存就离开？'],
  leaveBody: ['Your changes on this page will be lost.', '此页面上的更改将会丢失。'],
  openMenu: ['Open the menu', '打开菜单'],
  sections: ['Sections', '分区'],
  justNow: ['just now', '刚刚'],

  shownOnce: ['Copy it now. It is shown this once.', '请立即复制，它只显示这一次。'],
  show: ['Show values', '显示值'],
  hide: ['Hide values', '隐藏值'],
  twice: ['This name is used twice.', '此名称重复。'],
  tooLarge: [(mib: number) => `The file is over ${mib} MiB.`, (mib: number) => `文件超过 ${mib} MiB。`],
});
