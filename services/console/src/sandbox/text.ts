import type { Guarantee } from '@retinue/contracts';
import { catalogue } from '../kit';

export const guaranteeNames: Record<Guarantee, string> = catalogue({
  files: ['Files', '文件'],
  toolchains: ['Toolchains', '工具链'],
  model_keys: ['Model keys', '模型密钥'],
  network: ['Network', '网络'],
  git: ['Git', 'Git'],
  resources: ['Limits', '资源上限'],
});

export const t = catalogue({
  reach: ['What it can reach', '可访问的范围'],
  editNetwork: ['Edit network', '编辑网络'],
  ifTrusted: [
    'The machine’s owner can trust this agent with their home and network, for runs that they start. A run’s receipt says if they did.',
    '机器所有者可以信任此智能体，让其在所有者发起的运行中使用其主目录和网络。运行回执会注明这一点。',
  ],
  weakerFallbacks: [
    (names: string) => `These fallback runtimes hold fewer guarantees, so a run there may reach more: ${names}.`,
    (names: string) => `以下备用运行时提供的保证更少，在其上的运行可能访问更多内容：${names}。`,
  ],
  noSandboxNotice: [
    'This runtime holds no sandbox guarantee. Assume that a run can do whatever the machine’s user can.',
    '此运行时不提供任何沙箱保证。请假定运行可以做该机器用户能做的任何事。',
  ],
  filesHeld: [
    'Its own directory and home, and the machine’s programs to read. The machine’s other files are out of sight.',
    '自己的目录和主目录，以及只读的本机程序。看不到机器上的其他文件。',
  ],
  filesOpen: [
    'Not confined. It may read and change the machine owner’s files, SSH keys and cloud credentials included.',
    '不受限制。可能读取和更改机器所有者的文件，包括 SSH 密钥和云凭据。',
  ],
  ownerAllows: ['The machine’s owner also allows:', '机器所有者还允许：'],
  internet: [
    'The public internet, but neither the machine itself nor a private network.',
    '公共互联网，但不包括机器本身和私有网络。',
  ],
  restricted: [
    'Restricted to its model, Retinue, package registries and the hosts that the agent lists.',
    '仅限其模型、Retinue、软件包仓库以及智能体列出的主机。',
  ],
  agentLists: ['The agent lists:', '智能体列出的主机：'],
  byWorkspace: ['The workspace requires a restricted network.', '工作区要求使用受限网络。'],
  byMachine: ['The machine requires a restricted network.', '机器要求使用受限网络。'],
  proxyOnly: [
    'Only programs that follow proxy settings can connect from this machine.',
    '在此机器上，只有遵循代理设置的程序才能联网。',
  ],
  networkOpen: [
    'Not confined. It may reach whatever the machine does, its private network included.',
    '不受限制。可能访问机器能访问的一切，包括私有网络。',
  ],
  cannotRestrict: [
    'Its network must be restricted, and this runtime cannot do that. No run starts here until it can.',
    '网络必须受限，但此运行时无法做到。在此之前，运行不会在这里开始。',
  ],
  gitHeld: [
    'Fetches the workspace’s repositories, and pushes its conversation’s branch. The daemon keeps the credentials.',
    '可拉取工作区的仓库，并推送其对话的分支。凭据由守护进程保管。',
  ],
  alsoPushes: ['It may also push to:', '还可以推送到：'],
  gitOpen: [
    'Not confined. It may use the machine owner’s git credentials, for any repository and branch.',
    '不受限制。可能对任何仓库和分支使用机器所有者的 git 凭据。',
  ],
  keysHeld: [
    'An API key stays in the daemon. A run gets a stand-in that ends with it.',
    'API 密钥保留在守护进程中。运行只获得一个随其结束而失效的替代密钥。',
  ],
  keysOpen: ['It may read the key or sign-in that its tool uses.', '可能读取其工具使用的密钥或登录凭据。'],
  visibleCredentials: ['Its tool needs these, so it can read them:', '其工具需要以下凭据，因此可以读取：'],
  limitsHeld: [
    (memory: string, processes: string) =>
      `${memory} MiB of memory and ${processes} processes, and a reserve of disk stays free.`,
    (memory: string, processes: string) => `${memory} MiB 内存和 ${processes} 个进程，并保留一部分磁盘空间。`,
  ],
  limitsOpen: ['None. It may use up the machine’s memory and disk.', '没有上限。可能耗尽机器的内存和磁盘。'],
  sandboxed: ['Sandboxed', '已启用沙箱'],
  partlySandboxed: ['Partly sandboxed', '部分沙箱'],
  noSandbox: ['No sandbox', '无沙箱'],
  holds: [(names: string) => `Holds: ${names}`, (names: string) => `提供：${names}`],
  lacks: [(names: string) => `Lacks: ${names}`, (names: string) => `缺少：${names}`],
  share: ['Share with the workspace', '与工作区共享'],
  shareTitle: ['Share this runtime?', '共享此运行时？'],
  shareBody: [
    'Every member’s agents can then run on your machine. They use your model key or sign-in, at your cost, and reach the workspace’s repositories, present and future, through your git credentials.',
    '所有成员的智能体都将能在你的机器上运行。它们会使用你的模型密钥或登录凭据并由你付费，还会通过你的 git 凭据访问工作区现有及今后添加的仓库。',
  ],
  eachReaches: ['What each of their runs can reach', '它们的每次运行可访问的范围'],
  repositories: ['The workspace’s repositories:', '工作区的仓库：'],
});
