/** What an agent's fallbacks mean for one run, as pure functions. */
import {
  settingsOnFallback,
  type FailureReason,
  type Obstacle,
  type PassedOver,
  type RunConfiguration,
} from '@retinue/contracts';

export type Choice = Omit<PassedOver, 'reason'> & { reason: Obstacle | null; machine_id: string };

export interface Route {
  passed_over: PassedOver[];
  /** Another of the agent's runtimes could take the work now. */
  has_spare: boolean;
  /** One that could is on another machine, and so would help if this one were lost. */
  has_spare_elsewhere: boolean;
}

const isBlocked = (choice: Choice): choice is Choice & PassedOver => choice.reason !== null;

/** Undefined if the work should not go to this runtime after all. */
export function routeTo(runtimeId: string, choices: Choice[]): Route | undefined {
  const index = choices.findIndex(({ runtime_id }) => runtime_id === runtimeId);
  if (index < 0) return undefined;
  const [earlier, chosen] = [choices.slice(0, index), choices[index]!];
  const spares = choices.slice(index + 1).filter((choice) => !isBlocked(choice));
  if (!earlier.every(isBlocked) || (spares.length > 0 && isBlocked(chosen))) return undefined;
  return {
    passed_over: earlier.map(({ machine_id: _machine, ...passed }) => passed),
    has_spare: spares.length > 0,
    has_spare_elsewhere: spares.some(({ machine_id }) => machine_id !== chosen.machine_id),
  };
}

/** The agent as it runs on one of its runtimes. Undefined if that is none of them. */
export function configurationOn(runtimeId: string, agent: RunConfiguration): RunConfiguration | undefined {
  if (agent.runtime_id === runtimeId) return agent;
  const fallback = agent.runtime_id && agent.fallback_runtimes?.find(({ runtime_id }) => runtime_id === runtimeId);
  return fallback ? { ...agent, ...settingsOnFallback(agent, fallback) } : undefined;
}

const COOLDOWN_CAUSES: Partial<Record<FailureReason, Obstacle>> = {
  runtime_offline: 'offline',
  'agent_error.provider_quota_limit': 'out_of_quota',
  'agent_error.provider_capacity_or_rate_limit': 'rate_limited',
};

/** What a failure says of its runtime, if another might do better. */
export const cooldownCauseOf = (reason: FailureReason | null): Obstacle | undefined =>
  reason ? COOLDOWN_CAUSES[reason] : undefined;
