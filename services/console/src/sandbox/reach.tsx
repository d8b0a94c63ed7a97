import type { Agent, Guarantee, MachineSandbox, Runtime } from '@retinue/contracts';
import type { ReactNode } from 'react';
import { useWorkspace } from '../api';
import { Facts, locale } from '../kit';
import { guaranteeNames, t } from './text';

const Exposed = ({ children }: { children: ReactNode }) => <div className="text-warning">{children}</div>;

function Listed({ label, items = [] }: { label: string; items?: string[] }) {
  if (items.length === 0) return null;
  return (
    <p>
      {label} <span className="font-mono text-xs">{items.join(', ')}</span>
    </p>
  );
}

/** Who besides the agent requires a restricted network, as a sentence. */
export function useRequirement(machine?: MachineSandbox): string | undefined {
  if (useWorkspace().network === 'restricted') return t.byWorkspace;
  return machine?.network === 'restricted' ? t.byMachine : undefined;
}

function NetworkReach({ machine, agent }: { machine?: MachineSandbox; agent?: Agent }) {
  const requirement = useRequirement(machine);
  const isRestricted = requirement !== undefined || agent?.network === 'restricted';
  if (!machine?.guarantees.includes('network'))
    return (
      <Exposed>
        {isRestricted ? t.cannotRestrict : t.networkOpen} {requirement}
      </Exposed>
    );
  return (
    <>
      {isRestricted ? t.restricted : t.internet} {requirement}
      {isRestricted && <Listed label={t.agentLists} items={agent?.allowed_hosts} />}
      <Listed label={t.ownerAllows} items={machine.hosts} />
      {!machine.transparent_network && <p>{t.proxyOnly}</p>}
    </>
  );
}

interface ReachProps {
  runtime: Runtime;
  /** With none, it shows the most that any agent reaches there. */
  agent?: Agent;
  repositories?: string[];
}

/** What a run can reach on a runtime. Whatever the runtime does not guarantee is shown as open. */
export function Reach({ runtime, agent, repositories }: ReachProps) {
  const machine = runtime.metadata.sandbox;
  const either = (guarantee: Guarantee, held: ReactNode, open: string): ReactNode =>
    machine?.guarantees.includes(guarantee) ? held : <Exposed>{open}</Exposed>;
  const count = (amount = 0): string => amount.toLocaleString(locale);
  return (
    <Facts
      facts={[
        [
          guaranteeNames.files,
          <>
            {either('files', t.filesHeld, t.filesOpen)}
            <Listed label={t.ownerAllows} items={machine?.paths} />
          </>,
        ],
        [guaranteeNames.network, <NetworkReach machine={machine} agent={agent} />],
        [
          guaranteeNames.git,
          <>
            {either('git', t.gitHeld, t.gitOpen)}
            <Listed label={t.alsoPushes} items={machine?.pushes} />
            <Listed label={t.repositories} items={repositories} />
          </>,
        ],
        [
          guaranteeNames.model_keys,
          <>
            {either('model_keys', t.keysHeld, t.keysOpen)}
            <Exposed>
              <Listed label={t.visibleCredentials} items={machine?.visible_credentials} />
            </Exposed>
          </>,
        ],
        [
          guaranteeNames.resources,
          either('resources', t.limitsHeld(count(machine?.memory_mb), count(machine?.max_processes)), t.limitsOpen),
        ],
      ]}
    />
  );
}
