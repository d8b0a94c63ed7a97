import { catalogue } from '../kit';

export const t = catalogue({
  revision: [(number: number) => `Revision ${number}`, (number: number) => `修订 ${number}`],
  revisions: ['Revisions', '修订'],
  current: ['Current', '当前'],
  unedited: ['It has not been edited.', '尚未编辑过。'],
  itsChanges: ['What this revision changed', '此修订所做的更改'],
  restoring: ['What restoring it would change', '恢复后将发生的更改'],
  same: ['It is the same as the current revision.', '它与当前修订相同。'],
  restored: [(number: number) => `Restored revision ${number}`, (number: number) => `已恢复修订 ${number}`],
});

export const fieldNames: Record<string, string | undefined> = catalogue({
  name: ['Name', '名称'],
  title: ['Title', '标题'],
  description: ['Description', '描述'],
  content: ['Text', '正文'],
  instructions: ['Instructions', '指令'],
  context: ['Context', '上下文'],
  config: ['Configuration', '配置'],
  conversation_starters: ['Conversation starters', '对话开场白'],
});
