import type { Agent, Assignee, AssigneeType } from '@retinue/contracts';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { read } from '../api';
import {
  Avatar,
  matching,
  Picker,
  PickerButton,
  roleNames,
  words,
  type Choices,
  type Pickable,
  type UseChoices,
} from '../kit';
import { AgentName } from './names';
import { t } from './text';
import { waitLabelOf } from './waits';

const iconOf = ({ name, avatar_url }: { name: string; avatar_url: string }) => (
  <Avatar name={name} url={avatar_url} size="sm" />
);

/** The agents that the caller may see. */
export const agentChoices =
  (pick: (agent: Agent) => void, first: Pickable[] = []): UseChoices =>
  (search) => {
    const query = useQuery({ ...read('listAgents', { search }), placeholderData: keepPreviousData });
    const found = (query.data?.items ?? []).map((agent) => ({
      id: agent.id,
      label: agent.name,
      icon: iconOf(agent),
      isStale: query.isPlaceholderData,
      pick: () => pick(agent),
    }));
    return { items: [...(search ? [] : first), ...found], reads: [query] };
  };

const TYPE_NAMES: Record<AssigneeType, string> = { agent: words.agent, squad: t.squad, member: roleNames.member };

export const assigneesQuery = read('listAssignees', {});

/** The people, and the agents and squads that the caller may run. Names that start with the search come first. Without one, nothing is read. */
export function useAssigneeChoices(
  search: string | undefined,
  pick: (assignee: Assignee) => void,
  isWanted: (assignee: Assignee) => boolean = () => true,
): Required<Choices> {
  const query = useQuery({ ...assigneesQuery, enabled: search !== undefined });
  if (search === undefined) return { items: [], reads: [] };
  const starts = ({ name }: Assignee) => Number(name.toLowerCase().startsWith(search.toLowerCase()));
  const items = matching(query.data?.items.filter(isWanted) ?? [], search, ({ name }) => name)
    .toSorted((a, b) => starts(b) - starts(a))
    .slice(0, 50)
    .map((assignee) => ({
      id: assignee.id,
      label: assignee.name,
      icon: iconOf(assignee),
      detail: [TYPE_NAMES[assignee.type], waitLabelOf(assignee)].filter(Boolean).join(' · '),
      pick: () => pick(assignee),
    }));
  return { items, reads: [query] };
}

export const assigneeChoices =
  (
    pick: (assignee: Assignee) => void,
    { first = [], isWanted }: { first?: Pickable[]; isWanted?: (assignee: Assignee) => boolean } = {},
  ): UseChoices =>
  (search) => {
    const { items, reads } = useAssigneeChoices(search, pick, isWanted);
    // Until the rest has come, Enter would take one of the first for want of any other.
    return { items: search || reads[0]?.isLoading ? items : [...first, ...items], reads };
  };

export function AgentFilter({ value, onChange }: { value?: string; onChange: (id: string | undefined) => void }) {
  return (
    <Picker
      label={t.findAgent}
      useChoices={agentChoices(
        ({ id }) => onChange(id),
        [{ id: 'any', label: t.anyAgent, pick: () => onChange(undefined) }],
      )}
    >
      <PickerButton title={words.agent} className="w-44">
        {value ? <AgentName id={value} /> : t.anyAgent}
      </PickerButton>
    </Picker>
  );
}
