import { catalogue } from '../kit';

export const t = catalogue({
  descriptionHint: ['For your team. It is never shown to the tool.', '供团队查看，不会提供给工具。'],
  instructionsHint: [
    'Given on every run. Say what it is responsible for, what it may change, how to deliver, and when to ask.',
    '每次运行都会提供。请说明职责范围、可修改的内容、交付方式，以及何时需要确认。',
  ],
  changeAvatar: ['Change the avatar', '更换头像'],
  otherEmoji: ['Another emoji', '其他表情'],
  upload: ['Upload an image', '上传图片'],
  startersHint: [
    'Up to three. They show in a new chat, and choosing one fills the composer.',
    '最多三条。显示在新聊天中，选择后会填入输入框。',
  ],
  addStarter: ['Add starter', '添加开场白'],
  starter: [(number: number) => `starter ${number}`, (number: number) => `开场白 ${number}`],
  starterLabel: [(number: number) => `Label ${number}`, (number: number) => `标签 ${number}`],
  starterPrompt: [(number: number) => `Prompt ${number}`, (number: number) => `提示词 ${number}`],
  labelExample: ['A short label', '简短的标签'],
  promptExample: ['The complete prompt', '完整的提示词'],
  toolDefault: ['The tool’s default', '工具默认'],
  findModel: ['Find or type a model', '查找或输入模型'],
  useModel: [(id: string) => `Use “${id}”`, (id: string) => `使用“${id}”`],
  refreshModels: ['Refresh the model list', '刷新模型列表'],
  managedHint: ['Choose the model in the tool’s own configuration.', '请在工具自己的配置中选择模型。'],
  noModels: [
    'No models are listed. Check that the runtime is online and its tool is signed in, then refresh.',
    '没有可用的模型。请确认运行时在线且工具已登录，然后刷新。',
  ],
  private: ['Only the agent’s owner can run it.', '只有智能体的所有者可以运行。'],
  workspace: ['Every member can run it.', '所有成员都可以运行。'],
  members: ['Its owner and the members chosen here can run it.', '所有者和此处选择的成员可以运行。'],
  whoRuns: ['Who may run it', '谁可以运行'],
  people: ['People', '成员'],
  nobodyElse: ['Nobody else is in this workspace yet.', '此工作区暂无其他成员。'],
  nobodyChosen: ['Until you choose someone, only the owner can run it.', '选择成员之前，只有所有者可以运行。'],
  disclosure: [
    'Whoever may run this agent can have it disclose its variables and MCP credentials.',
    '任何可以运行此智能体的人，都能让它泄露其变量和 MCP 凭据。',
  ],
});
