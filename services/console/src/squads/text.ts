import { catalogue, counted } from '../kit';

export const t = catalogue({
  newSquad: ['New squad', '新建小队'],
  noSquads: ['No squads yet', '暂无小队'],
  noSquadsHint: [
    'Assign an issue to a squad, and its leader hands the work to the right members.',
    '把事项分配给小队后，队长会把工作交给合适的成员。',
  ],
  pickToAdd: [
    'Choose a squad for this agent, or create one that it leads:',
    '为此智能体选择一个小队，或新建一个由它带领的小队：',
  ],
  addHere: ['Add here', '加入此小队'],
  leader: ['Leader', '队长'],
  leaderHint: ['The agent that reads each issue and delegates.', '负责阅读事项并委派工作的智能体。'],
  choose: ['Choose an agent', '选择智能体'],
  members: ['Members', '成员'],
  memberCount: [(count: number) => counted(count, 'member'), (count: number) => `${count} 名成员`],
  membersHint: [
    'A role note tells the leader what to give each one. A squad gives nobody Access to its agents.',
    '角色说明告诉队长该把什么工作交给谁。小队不会授予任何智能体的访问权限。',
  ],
  addMember: ['Add member', '添加成员'],
  findMember: ['Find an agent or a person', '查找智能体或成员'],
  role: ['Role note', '角色说明'],
  noRole: ['No role note', '暂无角色说明'],
  editRole: ['Edit the role note', '编辑角色说明'],
  makeLeader: ['Make leader', '设为队长'],
  about: ['About', '基本信息'],
  instructionsHint: ['Given to the leader, on top of its own.', '在队长自身指令之外额外提供。'],
  assignIssue: ['Assign an issue', '分配事项'],
  archiveTitle: [(name: string) => `Archive ${name}?`, (name: string) => `归档 ${name}？`],
  archiveBody: ['This cannot be undone. Its issues go to its leader.', '此操作无法撤销，其事项将转给队长。'],
  readOnly: ['Only its creator and admins can change a squad.', '只有创建者和管理员可以更改小队。'],
});
