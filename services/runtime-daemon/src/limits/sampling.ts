import { readFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 2;

/** For a look at a process or file, which can end, go or be closed to the daemon at any moment. */
export function ifThere<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) return undefined;
    throw error;
  }
}

export const textOf = (path: string): string => ifThere(() => readFileSync(path, 'utf8')) ?? '';

/** Adds up the figures on the lines that start with these names, as the kernel's files have them. */
export const figureIn = (text: string, ...names: string[]): number =>
  names.reduce((sum, name) => sum + Number(new RegExp(`^${name}:?\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0), 0);

export const sumOf = <T>(items: Iterable<T>, figure: (item: T) => number): number =>
  [...items].reduce((sum, item) => sum + figure(item), 0);

/** Visits each item, and lets the thread's other samples go on meanwhile. */
export async function inSlices<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let sliceEndsAt = performance.now() + SLICE_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() < sliceEndsAt) continue;
    await nextTurn();
    sliceEndsAt = performance.now() + SLICE_MS;
  }
}
