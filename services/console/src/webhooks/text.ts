import { catalogue } from '../kit';

export const t = catalogue({
  hint: [
    'Events are posted to these URLs, signed. Nothing from private chats is sent.',
    '事件会签名后发送到这些 URL。私人对话的任何信息都不会发送。',
  ],
  none: ['No webhooks yet.', '还没有 Webhook。'],
  add: ['Add webhook', '添加 Webhook'],
  events: ['Events', '事件'],
  everything: ['All events, including future types', '全部事件（含今后新增的类型）'],
  secretUse: ['The receiver checks signatures with this secret.', '接收方用此密钥校验签名。'],
  enabledNamed: [(name: string) => `Send events to ${name}`, (name: string) => `向 ${name} 发送事件`],
  failing: ['Failing', '发送失败'],
  rotate: ['Rotate secret', '轮换密钥'],
  overlap: ['The old secret also signs', '旧密钥继续签名'],
  deleteBody: ['Its secret and its deliveries are deleted too.', '其密钥和投递记录也会被删除。'],
  test: ['Send a test', '发送测试'],
  deliveries: ['Deliveries', '投递记录'],
  noDeliveries: ['No deliveries', '没有投递记录'],
  anyStatus: ['Any status', '全部状态'],
  redeliver: ['Redeliver', '重新投递'],
  attempts: ['Attempts', '尝试'],
  nextAttempt: ['Next attempt', '下次尝试'],
});

export const overlapNames = catalogue({
  0: ['No longer', '立即停止'],
  24: ['For a day', '一天'],
  168: ['For a week', '一周'],
});

export const disabledNames = catalogue({
  admin: ['Disabled', '已停用'],
  gone: ['Disabled: it answered 410', '已停用：对方返回 410'],
  failing: ['Disabled: it kept failing', '已停用：持续失败'],
  handed_over: ['Disabled: its author’s account was handed over', '已停用：创建者的账号已移交'],
});

export const statusNames = catalogue({
  pending: ['Pending', '等待中'],
  delivered: ['Delivered', '已送达'],
  failed: ['Failed', '失败'],
});
