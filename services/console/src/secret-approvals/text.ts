import { catalogue } from '../kit';

export const t = catalogue({
  variables: ['its variables', '其变量'],
  server: [(name: string) => `the MCP server “${name}”`, (name: string) => `MCP 服务器“${name}”`],
  waiting: [
    (agent: string, runtimes: string, secrets: string) =>
      `On ${runtimes}, ${agent} runs without ${secrets} until an admin approves.`,
    (agent: string, runtimes: string, secrets: string) =>
      `管理员批准之前，${agent} 在 ${runtimes} 上运行时不会获得${secrets}。`,
  ],
  readableBy: [
    (names: string) => `${names} could then read them.`,
    (names: string) => `批准后，${names} 将能读取这些内容。`,
  ],
  approve: ['Approve secrets', '批准机密'],
});
