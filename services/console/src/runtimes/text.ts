import { catalogue } from '../kit';

export const t = catalogue({
  connect: ['Connect a machine', '连接机器'],
  connectHint: [
    'Run this on a computer that has Retinue’s command line and a coding tool that is signed in.',
    '在已安装 Retinue 命令行、且编程工具已登录的电脑上运行此命令。',
  ],
  waiting: ['Waiting for the machine…', '正在等待机器连接…'],
  connected: [(name: string) => `${name} is connected.`, (name: string) => `${name} 已连接。`],
  plainHttp: [
    'This server is on plain HTTP. The command line refuses that unless RETINUE_ALLOW_INSECURE_HTTP=true is set.',
    '此服务器使用明文 HTTP。除非设置 RETINUE_ALLOW_INSECURE_HTTP=true，否则命令行会拒绝连接。',
  ],
  loopback: ['This address reaches the server only from this computer.', '此地址仅在本机可以访问服务器。'],
  noMachines: ['No machines yet', '暂无机器'],
  noMachinesHint: [
    'Each coding tool on a connected machine becomes a runtime that agents can use.',
    '已连接机器上的每个编程工具都会成为可供智能体使用的运行时。',
  ],
  noTools: [
    'No coding tool has been found on it. One that you install appears here.',
    '未在此机器上发现编程工具。安装后会自动显示。',
  ],
  formerMachine: ['Removed machine', '已移除的机器'],
  online: ['Online', '在线'],
  offline: ['Offline', '离线'],
  cloud: ['Cloud', '云端'],
  shared: ['Shared', '已共享'],
  private: ['Private', '私有'],
  unshare: ['Make private', '设为私有'],
  renameHint: ['Leave it empty for the daemon’s name.', '留空则使用守护进程提供的名称。'],
  deleteBody: [
    'Agents on it lose their runtime, and their unfinished runs are cancelled. Its machine does not register it again.',
    '其上的智能体将失去运行时，未完成的运行会被取消。其所在机器不会再次注册它。',
  ],
  deleted: ['Deleted runtimes', '已删除的运行时'],
  deletedHint: [
    'These stay away until they are restored. A restored one has no agents, and its owner has to share it again.',
    '这些运行时在恢复之前不会再出现。恢复后的运行时没有智能体，且需由其所有者重新共享。',
  ],
  removeMachine: ['Remove the machine', '移除机器'],
  removeTitle: [(name: string) => `Remove ${name}?`, (name: string) => `移除 ${name}？`],
  removeBody: ['Its runtimes go offline in this workspace at once.', '它在此工作区的运行时会立即离线。'],
  profiles: ['Custom profiles', '自定义配置'],
  profilesHint: [
    'A wrapper or a fork of a known tool. A machine runs one only after its owner allows it.',
    '已知工具的封装或分支。机器所有者允许后才会运行。',
  ],
  noProfiles: ['None are defined.', '尚未定义。'],
  addProfile: ['Add profile', '添加配置'],
  basedOn: ['Based on', '基于'],
  basedOnHint: ['The id of the tool whose protocol it speaks.', '其所用协议对应的工具 ID。'],
  command: ['Command', '命令'],
  commandHint: ['A program and its fixed arguments. No shell reads it.', '程序及其固定参数，不经过 shell。'],
  enabled: [(name: string) => `Enable ${name}`, (name: string) => `启用 ${name}`],
  profileDeleteBody: ['Its runtimes go offline.', '其运行时将离线。'],
});
