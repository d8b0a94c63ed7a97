import { catalogue } from '../kit';

export const t = catalogue({
  signIn: ['Sign in', '登录'],
  signInTitle: ['Sign in to Retinue', '登录 Retinue'],
  password: ['Password', '密码'],
  noAccount: [
    'There is no open sign-up. An admin can invite you, and an operator can send a link if you have lost your password. If this is your own server, get your link with',
    '不开放注册。管理员可以邀请你；忘记密码时，运维人员可以发给你一个登录链接。如果这是你自己的服务器，可用此命令获取链接：',
  ],
  linkHint: ['This link works once.', '此链接仅可使用一次。'],
  lostPassword: ['I have lost my password', '我忘记了密码'],
  newPassword: ['New password', '新密码'],
  passwordRule: ['At least 10 characters.', '至少 10 个字符。'],
  replacesTokens: [
    'At least 10 characters. This signs out your other browsers and your command line. It may also disconnect your machines and integrations, and make your agents private.',
    '至少 10 个字符。这会让你的其他浏览器和命令行退出登录，还可能断开你的机器和集成，并将你的智能体设为私有。',
  ],
  invitation: ['Invitation', '邀请'],
  join: [(workspace: string) => `Join ${workspace}`, (workspace: string) => `加入 ${workspace}`],
  invitedAs: [
    (email: string, role: string) => `${email} is invited, with the role ${role}.`,
    (email: string, role: string) => `${email} 受邀加入，角色为${role}。`,
  ],
  signInFirst: ['Sign in to accept the invitation.', '请登录以接受邀请。'],
  haveAccount: ['I have an account already', '我已有账号'],
  yourName: ['Your name', '你的名字'],
  accept: ['Accept invitation', '接受邀请'],
  fromTerminal: ['Accept from a terminal instead', '改用终端接受'],
  incomplete: [
    'This link is incomplete. Copy all of it, with the part after #.',
    '链接不完整。请复制完整链接，包括 # 之后的部分。',
  ],
  approveTitle: ['Sign in the command line', '登录命令行'],
  approveHint: [
    (email: string) => `It will act as ${email} for 90 days.`,
    (email: string) => `它将以 ${email} 的身份操作 90 天。`,
  ],
  approveWarning: [
    'Approve only if you started this sign-in yourself, and your terminal shows this code. Never approve a link that someone sent you.',
    '仅当你本人发起了此次登录，且终端显示相同代码时才批准。切勿批准别人发来的链接。',
  ],
  approve: ['Approve', '批准'],
  approved: ['Approved. You can go back to your terminal.', '已批准，可以返回终端了。'],
  newWorkspace: ['Create a workspace', '创建工作区'],
  newWorkspaceHint: ['It holds a team’s agents, machines and issues.', '工作区包含团队的智能体、机器和事项。'],
  slug: ['Address', '地址'],
  slugHint: ['Permanent. Made from the name if left empty.', '创建后不可更改。留空则根据名称生成。'],
  signOut: ['Sign out', '退出登录'],
  noWorkspace: ['Workspace not found', '未找到工作区'],
  noWorkspaceHint: ['It does not exist, or you are not a member.', '该工作区不存在，或你不是其成员。'],
  yourWorkspaces: ['Go to your workspaces', '前往你的工作区'],
});
