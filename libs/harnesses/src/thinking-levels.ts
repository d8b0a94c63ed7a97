import type { Model } from '@retinue/contracts';
import type { ToolDescriptor } from './descriptor.js';

/** A tool's list, with the levels that can really be set. Some tools name none in it, and take the same for every model. */
export function withUsableLevels(
  models: Model[],
  { thinkingLevels = [] }: Pick<ToolDescriptor, 'thinkingLevels'>,
): Model[] {
  if (thinkingLevels === 'per-model') return models;
  const namesAny = thinkingLevels.length > 0 && models.some(({ thinking_levels }) => thinking_levels.length > 0);
  return models.map(({ thinking_levels_unknown, ...model }) =>
    namesAny && !thinking_levels_unknown ? model : { ...model, thinking_levels: thinkingLevels },
  );
}
