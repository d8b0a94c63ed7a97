/** Readers for a tool's JSON, which is never trusted to have the shape that its protocol promises. */
import { isRecord } from '@retinue/contracts';

export type Loose = Record<string, unknown>;

export const record = (value: unknown): Loose => (isRecord(value) ? value : {});
export const items = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const string = (value: unknown): string => (typeof value === 'string' ? value : '');
export const count = (value: unknown): number =>
  Number.isSafeInteger(value) && (value as number) > 0 ? (value as number) : 0;
