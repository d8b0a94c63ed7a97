export interface Demand {
  /** The agent could start this many tasks now: what it has queued, within its own cap. */
  wants: number;
  /** This is the priority of its most urgent queued task. */
  priority: number;
}

/**
 * Deals a machine's free slots out to agents: higher priority first, then one each, round by round.
 * @param demands The agent that was served longest ago comes first.
 */
export function shareSlots<D extends Demand>(free: number, demands: D[]): Map<D, number> {
  const shares = new Map<D, number>();
  const top = demands.reduce((highest, { wants, priority }) => (wants > 0 ? Math.max(highest, priority) : highest), 0);
  // Lower priorities wait for the next deal, which knows what these agents have left.
  let hungry = demands.filter(({ wants, priority }) => wants > 0 && priority === top);
  for (let round = 1, left = free; left > 0 && hungry.length > 0; round += 1) {
    for (const demand of hungry.slice(0, left)) shares.set(demand, round);
    left -= hungry.length;
    hungry = hungry.filter(({ wants }) => wants > round);
  }
  return shares;
}
