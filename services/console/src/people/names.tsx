import type { Task } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { agentByIdQuery, membersQuery } from '../api';
import { Named } from '../kit';
import { t } from './text';

export function PersonName({ id }: { id: string }) {
  const members = useQuery(membersQuery).data;
  return members && <Named name={members.find(({ user_id }) => user_id === id)?.name ?? t.formerMember} />;
}

export function TaskAgentName({ task, linked }: { task: Task; linked?: boolean }) {
  return task.is_builder ? <Named name={t.builder} url="emoji:✨" /> : <AgentName id={task.agent_id} linked={linked} />;
}

export function AgentName({ id, linked }: { id: string; linked?: boolean }) {
  const { data: agent } = useQuery(agentByIdQuery(id));
  if (agent === undefined) return null;
  if (agent === null) return <Named name={t.hiddenAgent} url="emoji:🔒" />;
  const name = <Named name={agent.name} url={agent.avatar_url} />;
  return linked ? (
    <Link to="/agents/$agentId" params={{ agentId: id }} className="min-w-0 hover:text-accent">
      {name}
    </Link>
  ) : (
    name
  );
}
