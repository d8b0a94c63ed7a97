import fc from 'fast-check';
import { shareAmongPeople, shareSlots } from './fair-share.js';

it('deals free slots evenly among each person’s most urgent agents, within what each wants', () => {
  const alone = fc.record({ originator_id: fc.constantFrom('ana', 'ben'), priority: fc.nat(2) });
  const demand = fc.record({ wants: fc.integer({ min: -2, max: 8 }), sole: fc.option(alone, { nil: undefined }) });
  fc.assert(
    fc.property(fc.integer({ min: -2, max: 20 }), fc.array(demand), (free, demands) => {
      const shares = shareSlots(free, demands);
      const hungry = demands.filter(({ wants }) => wants > 0);
      const outranks = (a, b) => a && b && a.originator_id === b.originator_id && a.priority > b.priority;
      const urgent = hungry.filter(({ sole }) => !hungry.some((other) => outranks(other.sole, sole)));
      const dealt = urgent.map((agent) => shares.get(agent) ?? 0);
      const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

      expect(sum([...shares.values()])).toBe(sum(dealt));
      expect(sum(dealt)).toBe(Math.min(Math.max(free, 0), sum(urgent.map(({ wants }) => wants))));
      urgent.forEach(({ wants }, index) => {
        expect(dealt[index]).toBeLessThanOrEqual(wants);
        expect(dealt[index]).toBeGreaterThanOrEqual(Math.min(wants, Math.max(...dealt) - 1));
      });
    }),
    { seed: 1, numRuns: 500 },
  );
});

it.each([
  [1, { ana: 1 }],
  [3, { ana: 1, ben: 1, cho: 1 }],
  [6, { ana: 3, ben: 1, cho: 2 }],
  [9, { ana: 4, ben: 1, cho: 2 }],
])('deals %d of an agent’s slots to people in turn, whatever their priorities', (slots, shares) => {
  const lines = [
    { originator_id: 'ana', priorities: [4, 4, 4, 4] },
    { originator_id: 'ben', priorities: [0] },
    { originator_id: 'cho', priorities: [2, 1] },
  ];
  expect(Object.fromEntries(shareAmongPeople(slots, lines))).toEqual(shares);
});
