import { SERVER_SOURCES, type EffectiveServer, type McpServerSummary } from '@retinue/contracts';

type Group = (McpServerSummary & { enabled?: boolean })[];

/** On a name clash the earlier source wins. One that is switched off overrides nothing. */
export function markOverrides(groups: Record<EffectiveServer['source'], Group>): EffectiveServer[] {
  const taken = new Set<string>();
  return SERVER_SOURCES.flatMap((source) =>
    groups[source].map(({ name, transport, enabled = true }) => {
      const overridden = taken.has(name);
      if (enabled) taken.add(name);
      return { name, transport, source, enabled, overridden };
    }),
  );
}
