import type { EffectiveServer, McpServerSummary } from '@retinue/contracts';

type Group = (McpServerSummary & { enabled?: boolean })[];

/** On a name clash the agent's own server wins, then the workspace's. One that is switched off overrides nothing. */
export function markOverrides(groups: Record<EffectiveServer['source'], Group>): EffectiveServer[] {
  const taken = new Set<string>();
  return (['agent', 'workspace', 'runtime'] as const).flatMap((source) =>
    groups[source].map(({ name, transport, enabled = true }) => {
      const overridden = taken.has(name);
      if (enabled) taken.add(name);
      return { name, transport, source, enabled, overridden };
    }),
  );
}
