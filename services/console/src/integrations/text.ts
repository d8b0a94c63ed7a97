import { catalogue } from '../kit';

export const t = catalogue({
  title: ['Integrations', '集成'],
  hint: [
    'Outside services that this agent uses as tools. Their credentials stay on the server.',
    '此智能体作为工具使用的外部服务。凭据只保存在服务器上。',
  ],
  none: ['No service is connected.', '尚未连接任何服务。'],
  unsupported: ['This agent’s tool takes no integrations', '此智能体的工具不支持集成'],
  available: ['Connect a service', '连接服务'],
  availableHint: ['It applies from the agent’s next run.', '从智能体的下次运行起生效。'],
  ownerOnly: ['Only the agent’s owner can connect a service.', '只有智能体的所有者可以连接服务。'],
  other: ['Another service', '其他服务'],
  otherDetail: ['Any remote MCP server, by its URL', '任意远程 MCP 服务器，通过 URL 连接'],
  connect: ['Connect', '连接'],
  connectNamed: [(name: string) => `Connect ${name}`, (name: string) => `连接 ${name}`],
  reconnect: ['Reconnect', '重新连接'],
  reconnectNamed: [(name: string) => `Reconnect ${name}`, (name: string) => `重新连接 ${name}`],
  actsAsYou: [
    'Whoever may run this agent acts through your account there.',
    '任何可以运行此智能体的人，都将通过你在该服务的账号进行操作。',
  ],
  shared: [
    (names: string) => `Whoever may run this agent acts through its owner’s account at ${names}.`,
    (names: string) => `任何可以运行此智能体的人，都将通过其所有者在 ${names} 的账号进行操作。`,
  ],
  connected: ['Connected', '已连接'],
  pending: ['Sign-in unfinished', '登录未完成'],
  lapsed: ['Lapsed', '已失效'],
  method: ['Connect by', '连接方式'],
  oauth: ['Sign-in (OAuth)', '登录（OAuth）'],
  token: ['Token', '令牌'],
  tokenHint: ['It is never shown again, to anyone.', '保存后不会再向任何人显示。'],
  nameHint: ['What the tool calls it. Optional.', '工具中显示的名称，可留空。'],
  header: ['Header', '请求头'],
  headerHint: [
    'Only if the token does not go as “Authorization: Bearer”.',
    '仅当令牌不通过“Authorization: Bearer”发送时填写。',
  ],
  ownApp: ['Choose scopes, or use an OAuth app of your own', '选择权限范围，或使用你自己的 OAuth 应用'],
  clientId: ['Client ID', '客户端 ID'],
  clientHint: [(url: string) => `Its redirect URL must be ${url}`, (url: string) => `其回调地址必须是 ${url}`],
  clientSecret: ['Client secret', '客户端密钥'],
  scope: ['Scopes', '权限范围'],
  scopeHint: ['If this is empty, the fewest for everyday work are asked for.', '留空时只申请日常工作所需的最少权限。'],
  toSignIn: ['Continue to sign in', '前往登录'],
  finishing: ['Finishing the sign-in…', '正在完成登录…'],
  enable: [(name: string) => `Enable ${name}`, (name: string) => `启用 ${name}`],
  removeBody: [
    'Its credentials are erased, and the agent loses it at once.',
    '其凭据将被清除，智能体会立即无法使用它。',
  ],
});

/** The catalogue's notes, by service. */
export const serviceNotes: Record<string, string | undefined> = catalogue({
  github: [
    'OAuth takes an app of your own, since GitHub registers no clients.',
    'GitHub 不支持自动注册客户端，因此 OAuth 需要使用你自己的应用。',
  ],
  atlassian: [
    'Your Atlassian admin must allow this server’s domain for OAuth, or API tokens. Give a personal token as EMAIL:TOKEN, and a service account’s key as it is.',
    'Atlassian 管理员须为 OAuth 允许此服务器的域名，或启用 API 令牌。个人令牌请按 EMAIL:TOKEN 填写，服务账号的密钥直接填写即可。',
  ],
});
