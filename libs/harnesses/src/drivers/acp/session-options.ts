/** Reads the models and options in the reply that opens a session, in either of the protocol's two shapes. */
import type { Model } from '@retinue/contracts';
import { modelOf, record, records, string, type Loose } from '../../loose-json.js';

export interface Choice {
  /** Absent for models in the older shape, which have a call of their own. */
  configId?: string;
  current: string;
  values: { value: string; name: string }[];
}

function optionIn({ configOptions }: Loose, names: string[]): Choice | undefined {
  const options = records(configOptions);
  const found =
    options.find(({ id }) => names.includes(string(id))) ??
    options.find(({ category }) => names.includes(string(category)));
  return (
    found && {
      configId: string(found.id),
      current: string(found.currentValue),
      values: records(found.options)
        .flatMap((option) => (option.options ? records(option.options) : [option]))
        .map(({ value, name }) => ({ value: string(value), name: string(name) })),
    }
  );
}

export function modelChoice(reply: Loose): Choice {
  const { currentModelId, availableModels } = record(reply.models);
  return (
    optionIn(reply, ['model']) ?? {
      current: string(currentModelId),
      values: records(availableModels).map(({ modelId, name }) => ({ value: string(modelId), name: string(name) })),
    }
  );
}

/** Its values are the current model's alone. */
export const thinkingChoice = (reply: Loose): Choice | undefined =>
  optionIn(reply, ['thought_level', 'effort', 'reasoning_effort', 'thinking']);

export const modelsIn = (reply: Loose, idOf: (value: string) => string): Model[] => {
  const { current, values } = modelChoice(reply);
  const levels = thinkingChoice(reply)?.values.map(({ value }) => value);
  return values.map(({ value, name }) =>
    value === current
      ? modelOf(idOf(value), name, levels)
      : { ...modelOf(idOf(value), name), thinking_levels_unknown: true },
  );
};
