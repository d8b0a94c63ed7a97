import type { StatsFs } from 'node:fs';
import { MIB } from './watch.js';

const USUAL_RESERVE_MB = 2_048;
const USUAL_RESERVE_INODES = 50_000;

export const MEASURES = ['bytes', 'inodes'] as const;
export type Measure = (typeof MEASURES)[number];

/** What a disk has free, and how much of that is its reserve. Runs are kept out of it, and none starts while it is in use. */
export type Room = Record<Measure, { free: number; reserve: number }>;

/** @param reserveMb The owner's setting. With 0 there is no reserve of inodes either. */
export function roomOf({ bsize, blocks, bavail, files, ffree }: StatsFs, reserveMb: number | undefined): Room {
  const megabytes = reserveMb ?? Math.min(USUAL_RESERVE_MB, Math.floor((blocks * bsize) / MIB / 10));
  // Some file systems have no fixed number of inodes, and report none.
  const inodes = reserveMb === 0 ? 0 : Math.min(USUAL_RESERVE_INODES, Math.floor(files / 10));
  return { bytes: { free: bavail * bsize, reserve: megabytes * MIB }, inodes: { free: ffree, reserve: inodes } };
}
