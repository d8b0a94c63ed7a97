import { catalogue } from '../kit';

export const t = catalogue({
  formerMember: ['Former member', '前成员'],
  hiddenAgent: ['Hidden agent', '隐藏的智能体'],
  builder: ['Agent Builder', '智能体构建助手'],
  anyAgent: ['Any agent', '全部智能体'],
  findAgent: ['Find an agent', '查找智能体'],
  squad: ['Squad', '小队'],
});
