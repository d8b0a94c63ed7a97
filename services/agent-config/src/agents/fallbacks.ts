/** An agent's further runtimes are held to the rules of its first. */
import { isDeepStrictEqual } from 'node:util';
import type { Bus } from '@retinue/bus';
import { hasCode, RetinueError, settingsOnFallback, type FallbackRuntime, type Member } from '@retinue/contracts';
import { assertMayPlaceOn, loadRuntime, type Placement } from './runtime-choice.js';
import type { Settings } from './settings.js';
import { assertSuits } from './tool-fit.js';

/** Runtimes are keyed by id, and one that has been deleted is missing. */
export type Runtimes = Map<string, Placement>;

export async function loadFallbacks(bus: Bus, actor: Member, fallbacks: FallbackRuntime[]): Promise<Runtimes> {
  const runtimes = await Promise.all(fallbacks.map(({ runtime_id }) => loadRuntime(bus, actor, runtime_id)));
  return new Map(runtimes.flatMap((runtime) => (runtime ? [[runtime.id, runtime]] : [])));
}

/** When the request gives no list, the runtime that the agent moves to leaves the stored one, and so does a deleted one. */
export const inheritedFallbacks = (
  { runtime_id: first, fallback_runtimes }: Settings,
  runtimes: Runtimes,
): FallbackRuntime[] => fallback_runtimes.filter(({ runtime_id }) => runtime_id !== first && runtimes.has(runtime_id));

/** A fallback takes these settings from the agent. */
const SHARED_SETTINGS: (keyof Settings)[] = ['custom_args', 'disabled_runtime_skills', 'inherit_runtime_mcp'];

/** @param before Left out for a new agent. A runtime that the agent has already is not placed on again. */
export function assertFallbacks(
  settings: Settings,
  runtimes: Runtimes,
  actor: Member,
  before?: { settings: Settings; changed: (keyof Settings)[] },
): void {
  const seen = new Set([settings.runtime_id]);
  for (const [index, fallback] of settings.fallback_runtimes.entries()) {
    const { runtime_id } = fallback;
    const path = `fallback_runtimes.${index}`;
    if (seen.has(runtime_id)) throw RetinueError.invalid(`${path}.runtime_id`, 'names a runtime that comes earlier');
    seen.add(runtime_id);

    const runtime = runtimes.get(runtime_id);
    const earlier = before?.settings.fallback_runtimes.find((other) => other.runtime_id === runtime_id);
    if (!earlier || !runtime) assertMayPlaceOn(runtime, actor);
    const toCheck: (keyof Settings)[] = isDeepStrictEqual(earlier, fallback)
      ? SHARED_SETTINGS.filter((name) => before?.changed.includes(name))
      : ['runtime_id'];
    try {
      assertSuits(runtime, { ...settings, ...settingsOnFallback(settings, fallback) }, toCheck);
    } catch (error) {
      if (!hasCode(error, 'invalid_input')) throw error;
      throw RetinueError.invalidFields(
        error.errors!.map(({ field, message }) => ({ field: `${path}.${field}`, message })),
      );
    }
  }
}
