import { useNavigate, useSearch } from '@tanstack/react-router';
import { choicesOf, Page, Select, Toolbar, words } from '../kit';
import { AgentFilter } from '../people/choices';
import { RunList } from './run-list';
import { t, taskStatusNames } from './text';

export function RunsPage() {
  const { status, agent } = useSearch({ from: '/runs' });
  const navigate = useNavigate({ from: '/runs' });
  return (
    <Page title={words.runs}>
      <Toolbar>
        <Select
          aria-label={words.status}
          className="w-36"
          value={status ?? ''}
          choices={[{ value: '', label: t.anyStatus }, ...choicesOf(taskStatusNames)]}
          onChange={(chosen) => void navigate({ search: { agent, status: chosen || undefined } })}
        />
        <AgentFilter value={agent} onChange={(chosen) => void navigate({ search: { status, agent: chosen } })} />
      </Toolbar>
      <RunList agent_id={agent} status={status} />
    </Page>
  );
}
