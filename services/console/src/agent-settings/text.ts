import { catalogue, counted } from '../kit';

export const t = catalogue({
  nav: ['Agent settings', '智能体设置'],
  general: ['General', '常规'],
  generalHint: ['How this agent presents itself to your team.', '此智能体在团队中的展示方式。'],
  preview: ['Preview of a new chat', '新聊天预览'],
  runtime: ['Runtime and model', '运行时与模型'],
  runtimeHint: ['Changes apply to runs that are picked up afterwards.', '更改将应用于之后领取的运行。'],
  fallbacksHint: [
    'Work goes to these, in order, while the agent’s runtime is offline, out of quota or rate limited. Their machines get its variables and MCP servers.',
    '当智能体的运行时离线、额度用尽或被限流时，工作会按顺序转到这些运行时。它们所在的机器会获得此智能体的变量和 MCP 服务器。',
  ],
  fallback: [(place: number) => `Fallback ${place}`, (place: number) => `备用 ${place}`],
  addFallback: ['Add a fallback', '添加备用运行时'],
  removeFallback: ['Remove this fallback', '移除此备用运行时'],
  trySooner: ['Try this one sooner', '提前此项的顺序'],
  ownArguments: ['Use other arguments than the agent’s here', '在此使用与智能体不同的参数'],
  noOtherRuntime: [
    'You have no other runtime. Connect a machine, or ask for one to be shared.',
    '你没有其他运行时。请连接一台机器，或请他人共享。',
  ],
  chooseRuntime: ['Choose a runtime', '选择运行时'],
  offline: [(name: string) => `${name}, offline`, (name: string) => `${name}（离线）`],
  accessHint: [
    'Who can assign, mention and chat with this agent. Being an admin gives no Access.',
    '谁可以向此智能体分配任务、提及它或与它聊天。管理员身份不代表拥有访问权限。',
  ],
  ownerOnly: ['Only the agent’s owner can change Access.', '只有智能体的所有者可以更改访问权限。'],
  managersOnly: ['Only the agent’s owner and admins can change this.', '只有智能体的所有者和管理员可以更改。'],
  networkHint: [
    'What its runs can connect to. These settings can only narrow what the workspace and the machine allow.',
    '其运行可以连接的范围。这些设置只能收窄工作区和机器所允许的范围。',
  ],
  internet: ['Internet', '互联网'],
  restricted: ['Restricted', '受限'],
  hostsHint: [
    'Public hosts that it reaches while restricted, one to a line. Only the machine’s owner can allow a private one.',
    '受限时可访问的公共主机，每行一个。私有主机只能由机器所有者允许。',
  ],
  concurrencyHint: [
    'Further runs wait in the queue. The machine has a limit too, and the smaller one applies.',
    '超出的运行会排队等待。机器也有上限，以较小者为准。',
  ],
  runsAtOnce: ['Runs at once', '同时运行数'],
  argumentsHint: [
    'Passed to the tool one by one, with no shell. Other processes on the machine can read them, so put secrets in variables.',
    '逐项传给工具，不经过 shell。机器上的其他进程可以看到它们，因此请把密钥放在变量中。',
  ],
  variablesHint: [
    'Set when the tool starts. Use credentials with a narrow scope.',
    '在工具启动时设置。请使用权限范围较小的凭据。',
  ],
  variables: ['Variables', '变量'],
  locked: [(count: number) => `${counted(count, 'variable')}, locked`, (count: number) => `${count} 个变量，已锁定`],
  noVariables: ['No variables', '没有变量'],
  unlockHint: ['Unlocking is recorded in the audit log.', '解锁操作会记入审计日志。'],
  adminsOnly: [
    'Only workspace owners and admins can read or change variables.',
    '只有工作区所有者和管理员可以查看或更改变量。',
  ],
  unlock: ['Unlock', '解锁'],
  addVariable: ['Add variable', '添加变量'],
  addVariables: ['Add variables', '添加变量'],
  pasteEnv: ['Paste a .env', '粘贴 .env'],
  envFile: ['Contents of the file', '文件内容'],
  envHint: ['A name that is in the list already gets the new value.', '列表中已有的名称将使用新值。'],
  lock: ['Lock', '锁定'],
});
