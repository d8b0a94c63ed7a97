import { catalogue, counted } from '../kit';

export const t = catalogue({
  welcome: [(workspace: string) => `Welcome to ${workspace}`, (workspace: string) => `欢迎来到 ${workspace}`],
  welcomeHint: ['Three steps lead to your first run.', '只需三步，即可完成第一次运行。'],
  connect: ['Connect a machine', '连接机器'],
  connectHint: [
    'Agents work on your own computers, through the coding tools installed there.',
    '智能体在你自己的电脑上，通过已安装的编程工具工作。',
  ],
  create: ['Create an agent', '创建智能体'],
  createHint: ['Give it a name and instructions, or let AI write them.', '为它起名并编写指令，也可以让 AI 来写。'],
  run: ['Give it a first task', '下达第一个任务'],
  runHint: ['You will see its work as it happens.', '你可以实时看到它的工作过程。'],
  newAgent: ['New agent', '新建智能体'],
  newIssue: ['New issue', '新建事项'],
  online: [
    (online: number, all: number) => `${online} of ${counted(all, 'runtime')} online`,
    (online: number, all: number) => `${online}/${all} 个运行时在线`,
  ],
});
