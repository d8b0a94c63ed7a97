import type { Receipt } from '@retinue/contracts';
import { Facts, locale, Notice, Section } from '../kit';
import { t } from './run-text';

const listed = (items: string[] = []) =>
  items.length > 0 && <span className="font-mono text-xs">{items.join(', ')}</span>;

export function RunPolicy({ receipt: { sandbox, isolation } }: { receipt: Receipt }) {
  if (!sandbox) return null;
  return (
    <Section title={t.reach}>
      {isolation === 'none' ? (
        <Notice tone="warning">{t.unconfined}</Notice>
      ) : (
        <Facts
          facts={[
            [t.network, t[sandbox.network]],
            [t.agentHosts, listed(sandbox.allowed_hosts)],
            [t.ownerHosts, listed(sandbox.machine_hosts)],
            [t.ownerPaths, listed(sandbox.machine_paths)],
            [t.pushes, listed(sandbox.machine_pushes)],
            [t.trusted, sandbox.trusted && t.trustedWith],
            [t.memory, sandbox.memory_mb && `${sandbox.memory_mb.toLocaleString(locale)} MiB`],
            [t.processes, sandbox.max_processes && sandbox.max_processes.toLocaleString(locale)],
          ]}
        />
      )}
    </Section>
  );
}
