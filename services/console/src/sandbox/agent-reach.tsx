import type { Agent, Runtime } from '@retinue/contracts';
import { Link } from '@tanstack/react-router';
import { can, runtimeName, runtimesQuery, useData } from '../api';
import { Notice, Section } from '../kit';
import { heldBy } from './guarantees';
import { Reach } from './reach';
import { t } from './text';

export function AgentReach({ agent, runtime }: { agent: Agent; runtime: Runtime }) {
  const held = heldBy(runtime);
  const weakerFallbacks = useData(runtimesQuery).filter(
    (other) =>
      agent.fallback_runtimes.some(({ runtime_id }) => runtime_id === other.id) &&
      held.some((guarantee) => !heldBy(other).includes(guarantee)),
  );
  const couldBeTrusted = held.length > 0 && runtime.runtime_mode === 'local' && runtime.owner_id === agent.owner_id;
  return (
    <Section
      title={t.reach}
      actions={
        can(agent, 'manage') && (
          <Link
            to="/agents/$agentId/settings"
            params={{ agentId: agent.id }}
            search={{ section: 'network' }}
            className="link"
          >
            {t.editNetwork}
          </Link>
        )
      }
    >
      {held.length === 0 && <Notice tone="warning">{t.noSandboxNotice}</Notice>}
      <div className="rounded-lg border p-4">
        <Reach runtime={runtime} agent={agent} />
      </div>
      {weakerFallbacks.length > 0 && (
        <Notice tone="warning">{t.weakerFallbacks(weakerFallbacks.map(runtimeName).join(', '))}</Notice>
      )}
      {couldBeTrusted && <p className="text-xs text-muted">{t.ifTrusted}</p>}
    </Section>
  );
}
