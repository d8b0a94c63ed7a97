import type { Machine, Runtime } from '@retinue/contracts';
import { CloudIcon, MonitorIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { machinesQuery, runtimesQuery, useData } from '../api';
import { Badge, StatusDot } from '../kit';
import { PersonName } from '../people/names';
import { t } from './text';

/** Under its machine's heading, which says where it is. */
export const toolName = ({ custom_name, name, profile_id, tool_info }: Runtime): string =>
  custom_name ?? (profile_id ? name : tool_info.label);

export interface MachineGroup {
  id: string;
  name: string;
  /** Missing once it has been removed, while its runtimes remain. */
  machine?: Machine;
  runtimes: Runtime[];
}

export function useMachineGroups(): MachineGroup[] {
  const groups = new Map(
    useData(machinesQuery).map((machine): [string, MachineGroup] => [
      machine.id,
      { id: machine.id, name: machine.name, machine, runtimes: [] },
    ]),
  );
  for (const runtime of useData(runtimesQuery)) {
    const { machine_id: id } = runtime;
    if (!groups.has(id)) groups.set(id, { id, name: t.formerMachine, runtimes: [] });
    groups.get(id)!.runtimes.push(runtime);
  }
  return [...groups.values()];
}

export function RuntimeStatus({ runtime: { status } }: { runtime: Runtime }) {
  return <StatusDot tone={status === 'online' ? 'success' : 'neutral'}>{t[status]}</StatusDot>;
}

export function MachineCard({
  group: { name, machine, runtimes },
  actions,
  children,
}: {
  group: MachineGroup;
  actions?: ReactNode;
  children: ReactNode;
}) {
  const isCloud = machine?.mode === 'cloud';
  return (
    <section aria-label={name} className="overflow-hidden rounded-lg border">
      <div className="flex min-h-11 items-center gap-3 border-b bg-subtle px-3">
        {isCloud ? <CloudIcon className="text-muted" /> : <MonitorIcon className="text-muted" />}
        <h2 className="truncate font-semibold">{name}</h2>
        <span className="flex-1 truncate text-xs text-muted max-sm:invisible">
          {runtimes[0]?.device_info}
          {runtimes[0]?.daemon_version && ` · Retinue ${runtimes[0].daemon_version}`}
        </span>
        {isCloud ? (
          <Badge>{t.cloud}</Badge>
        ) : (
          machine && (
            <span className="flex max-w-36 text-muted">
              <PersonName id={machine.owner_id} />
            </span>
          )
        )}
        {actions}
      </div>
      {runtimes.length > 0 ? children : <p className="p-3 text-muted">{t.noTools}</p>}
    </section>
  );
}
