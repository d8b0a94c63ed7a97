import type { Guarantee, Runtime } from '@retinue/contracts';
import { Badge } from '../kit';
import { guaranteeNames, t } from './text';

export const heldBy = ({ metadata }: Runtime): Guarantee[] => metadata.sandbox?.guarantees ?? [];

const lackedBy = (runtime: Runtime): Guarantee[] =>
  (Object.keys(guaranteeNames) as Guarantee[]).filter((guarantee) => !heldBy(runtime).includes(guarantee));

export function SandboxBadge({ runtime }: { runtime: Runtime }) {
  if (heldBy(runtime).length === 0) return <Badge tone="warning">{t.noSandbox}</Badge>;
  if (lackedBy(runtime).length > 0) return <Badge tone="warning">{t.partlySandboxed}</Badge>;
  return <Badge tone="success">{t.sandboxed}</Badge>;
}

const named = (guarantees: Guarantee[]): string => guarantees.map((guarantee) => guaranteeNames[guarantee]).join(', ');

/** Empty for a runtime that holds none, whose badge says it all. */
export function describeGuarantees(runtime: Runtime): string[] {
  const [held, lacked] = [heldBy(runtime), lackedBy(runtime)];
  if (held.length === 0) return [];
  return [t.holds(named(held)), ...(lacked.length > 0 ? [t.lacks(named(lacked))] : [])];
}
