import type { WaitingSecrets } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { api, membersQuery, read, useIsAdmin } from '../api';
import { act, Button, Notice } from '../kit';
import { t } from './text';

function Waiting({ waiting }: { waiting: WaitingSecrets }) {
  const { agent_id, agent_name, variable_count, mcp_servers, runtime_names, machine_owner_ids } = waiting;
  const isAdmin = useIsAdmin();
  const readers = (useQuery(membersQuery).data ?? [])
    .filter(({ user_id }) => machine_owner_ids.includes(user_id))
    .map(({ name, email }) => name || email);
  const secrets = [...(variable_count > 0 ? [t.variables] : []), ...mcp_servers.map((name) => t.server(name))];
  return (
    <Notice tone="warning">
      <div className="flex flex-wrap items-center justify-between gap-2">
        <p className="min-w-0 flex-1 basis-64">
          {t.waiting(agent_name, runtime_names.join(', '), secrets.join(', '))}{' '}
          {readers.length > 0 && t.readableBy(readers.join(', '))}
        </p>
        {isAdmin && (
          <Button onClick={() => act(() => api.approveSecrets({ agent_id, machine_owner_ids }))}>{t.approve}</Button>
        )}
      </div>
    </Notice>
  );
}

/** Shows what waits for one agent, or for all that the person manages. It is empty while nothing does. */
export function SecretApprovals({ agent_id }: { agent_id?: string }) {
  const items = useQuery(read('listWaitingSecrets', { agent_id })).data?.items ?? [];
  if (items.length === 0) return null;
  return (
    <div className="flex shrink-0 flex-col gap-2 px-4 pt-3">
      {items.map((waiting) => (
        <Waiting key={waiting.agent_id} waiting={waiting} />
      ))}
    </div>
  );
}
