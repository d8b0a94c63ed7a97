import pMap from 'p-map';

/** Wall-clock milliseconds, comparable with the times that tools report. */
export const now = (): number => performance.timeOrigin + performance.now();

export const withWarmUp = (count: number): number => count + Math.ceil(count / 4);

/** Takes `count` samples one after another, after a quarter as many that are thrown away. */
export async function sample(count: number, measure: (index: number) => Promise<number>): Promise<number[]> {
  const samples: number[] = [];
  for (let index = 0; index < withWarmUp(count); index += 1) samples.push(await measure(index));
  return samples.slice(-count);
}

/** Does the work `count` times, shared among so many clients. */
export const concurrently = (count: number, clients: number, work: (index: number) => Promise<unknown>) =>
  pMap(Array.from({ length: count }), (_, index) => work(index).then(() => undefined), { concurrency: clients });

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = now();
  await work();
  return now() - start;
}

export const percentile = (samples: number[], share: number): number =>
  samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1]!;

export const printRow = (...cells: (string | number)[]): void => console.log(`| ${cells.join(' | ')} |`);

/** Tables are Markdown, as the docs hold them. */
export function printHeader(...titles: string[]): void {
  console.log();
  printRow(...titles);
  printRow(...titles.map(() => '---'));
}

export function printLatency(name: string, samples: number[], ...more: string[]): void {
  printRow(name, samples.length, ...[0.5, 0.99].map((share) => percentile(samples, share).toFixed(1)), ...more);
}

/** Adds the median of something simpler, and the ratio of the two medians. */
export function printAgainst(name: string, samples: number[], simpler: number[]): void {
  const base = percentile(simpler, 0.5);
  printLatency(name, samples, base.toFixed(1), `${(percentile(samples, 0.5) / base).toFixed(1)}×`);
}
