import type { WaitingKind } from '@retinue/contracts';
import { catalogue } from '../kit';

export const t = catalogue({
  notGivenTo: [
    (agents: string) => `Not given to ${agents} until someone with Access accepts it`,
    (agents: string) => `有访问权限的人接受之前，不会提供给 ${agents}`,
  ],
  writtenBy: [
    (what: string, name: string) => `${what}, by ${name}`,
    (what: string, name: string) => `${what}（作者：${name}）`,
  ],
  accept: ['Accept', '接受'],
  acceptNamed: [(what: string) => `Accept: ${what}`, (what: string) => `接受：${what}`],
});

export const kindNames: Record<WaitingKind, string> = catalogue({
  title: ['Title', '标题'],
  description: ['Description', '描述'],
  parent: ['Parent issue', '父事项'],
  repository: ['Repository', '代码仓库'],
  squad_instructions: ['Squad instructions', '小队指令'],
  squad_role: ['Role in the squad', '小队角色'],
  comment: ['Comment', '评论'],
});
