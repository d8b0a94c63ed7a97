import type { Agent } from '@retinue/contracts';
import { api, membersQuery, useData } from '../api';
import { act, Button, catalogue, fixedChoices, Notice, Picker } from '../kit';

const t = catalogue({
  orphaned: [
    'Its owner has left the workspace, so nobody can change who may run it.',
    '其所有者已离开工作区，因此没有人能更改谁可以运行它。',
  ],
  choose: ['Choose a new owner', '选择新的所有者'],
  title: [(name: string) => `Make ${name} the owner?`, (name: string) => `将 ${name} 设为所有者？`],
  body: [
    'Only they can then run it, with its variables and MCP servers. They can also read its runs.',
    '此后只有对方可以运行它，并使用其变量和 MCP 服务器。对方也可以查看其运行记录。',
  ],
  change: ['Change owner', '更改所有者'],
});

export function NewOwner({ agent }: { agent: Agent }) {
  const choices = useData(membersQuery).map(({ user_id: owner_id, name, email }) => ({
    id: owner_id,
    label: name,
    detail: email,
    pick: () =>
      act(() => api.setAgentOwner({ agent_id: agent.id, owner_id }), {
        title: t.title(name),
        body: t.body,
        action: t.change,
      }),
  }));
  return (
    <>
      <Notice tone="warning">{t.orphaned}</Notice>
      <Picker label={t.choose} useChoices={fixedChoices(choices)}>
        <Button className="self-start">{t.choose}</Button>
      </Picker>
    </>
  );
}
