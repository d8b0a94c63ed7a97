/** Priority orders one person's tasks. It never puts them before another person's, or anyone could take every slot. */

/** One person's ready tasks for one agent. */
export interface Line {
  originator_id: string;
  /** These are the priorities of as many of them as both caps have room for, highest first. */
  priorities: number[];
}

export interface Demand {
  /** The agent could start this many tasks now: what it has queued, within its own cap. */
  wants: number;
  /** This is set if all of those tasks are one person's. It has the priority of the most urgent. */
  sole?: { originator_id: string; priority: number };
}

/** @param freeSlots The agent has room for this many more runs. */
export function demandOf(lines: Line[], freeSlots: number): Demand {
  if (lines.length !== 1) return { wants: Math.min(freeSlots, lines.flatMap(({ priorities }) => priorities).length) };
  const { originator_id, priorities } = lines[0]!;
  const priority = priorities[0]!;
  return { wants: priorities.lastIndexOf(priority) + 1, sole: { originator_id, priority } };
}

/** Takes the first of each list, then the second of each, and so on. */
export const inTurns = <Item>(lists: Item[][]): Item[] =>
  lists
    .flatMap((list) => list.map((item, round) => ({ item, round })))
    .toSorted((a, b) => a.round - b.round)
    .map(({ item }) => item);

/**
 * Deals an agent's slots out to the people who wait for it, one each, round by round. Gives the number for each person.
 * @param lines The person whose turn is next comes first.
 */
export function shareAmongPeople(slots: number, lines: Line[]): Map<string, number> {
  const shares = new Map<string, number>();
  const turns = inTurns(lines.map(({ originator_id, priorities }) => priorities.map(() => originator_id)));
  for (const originatorId of turns.slice(0, slots)) shares.set(originatorId, (shares.get(originatorId) ?? 0) + 1);
  return shares;
}

/**
 * Deals a machine's free slots out to agents, one each, round by round. An agent sits out if only one person waits for it,
 * and that person has more urgent work for another.
 * @param demands The agent that was served longest ago comes first.
 */
export function shareSlots<D extends Demand>(free: number, demands: D[]): Map<D, number> {
  const shares = new Map<D, number>();
  const wanting = demands.filter(({ wants }) => wants > 0);
  const tops = new Map<string, number>();
  for (const { originator_id, priority } of wanting.flatMap(({ sole }) => sole ?? []))
    tops.set(originator_id, Math.max(priority, tops.get(originator_id) ?? 0));
  // Lower priorities wait for the next deal, which knows what these agents have left.
  let hungry = wanting.filter(({ sole }) => !sole || sole.priority === tops.get(sole.originator_id));
  for (let round = 1, left = free; left > 0 && hungry.length > 0; round += 1) {
    for (const demand of hungry.slice(0, left)) shares.set(demand, round);
    left -= hungry.length;
    hungry = hungry.filter(({ wants }) => wants > round);
  }
  return shares;
}
