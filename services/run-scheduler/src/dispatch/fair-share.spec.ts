import fc from 'fast-check';
import { shareSlots } from './fair-share.js';

it('deals free slots evenly among the most urgent agents, within what each wants', () => {
  const demand = fc.record({ wants: fc.integer({ min: -2, max: 8 }), priority: fc.nat(2) });
  fc.assert(
    fc.property(fc.integer({ min: -2, max: 20 }), fc.array(demand), (free, demands) => {
      const shares = shareSlots(free, demands);
      const hungry = demands.filter(({ wants }) => wants > 0);
      const urgent = hungry.filter(({ priority }) => hungry.every((other) => other.priority <= priority));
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
