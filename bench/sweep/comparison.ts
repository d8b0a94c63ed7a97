import { now, percentile, printHeader, printRow } from '../report.js';

const LISTED = 10;

/** Median milliseconds at each size. */
export interface Comparison {
  name: string;
  usual: number;
  large: number;
}

interface Effort {
  /** No further round starts after this long. */
  ms: number;
  rounds: { least: number; most: number };
}

/** Alternates between the sizes. The first round is thrown away. */
export async function compare(name: string, sizes: (() => Promise<number>)[], effort: Effort): Promise<Comparison> {
  for (const measure of sizes) await measure();
  const samples = sizes.map((): number[] => []);
  const deadline = now() + effort.ms;
  for (let round = 0; round < effort.rounds.least || (round < effort.rounds.most && now() < deadline); round += 1)
    for (const [index, measure] of sizes.entries()) samples[index]!.push(await measure());
  return { name, usual: percentile(samples[0]!, 0.5), large: percentile(samples[1]!, 0.5) };
}

function print(title: string, comparisons: Comparison[]): void {
  printHeader(`${title}, p50 (ms)`, 'Usual', 'Ten times', 'Growth');
  for (const { name, usual, large } of comparisons)
    printRow(name, usual.toFixed(1), large.toFixed(1), `${(large / usual).toFixed(1)}×`);
}

export function medianOf(name: string, comparisons: Comparison[]): Comparison {
  const median = (size: 'usual' | 'large'): number =>
    percentile(
      comparisons.map((comparison) => comparison[size]),
      0.5,
    );
  return { name: `${name} (${comparisons.length})`, usual: median('usual'), large: median('large') };
}

export function printSummary(medians: Comparison[], all: Comparison[]): void {
  const top = (rank: (comparison: Comparison) => number) => all.toSorted((a, b) => rank(b) - rank(a)).slice(0, LISTED);
  print('The middle one', medians);
  print(
    'Slowest',
    top(({ large }) => large),
  );
  print(
    'Grew most',
    top(({ usual, large }) => large / usual),
  );
}
