import * as api from './api/index.js';
import type { Operation } from './operation.js';

export type ApiOperation = Extract<(typeof api)[keyof typeof api], Operation>;

/** Every operation that a file under `api/` exports. */
export const OPERATIONS: Operation[] = Object.values<unknown>(api)
  .filter((value): value is Operation => typeof value === 'object' && value !== null && 'route' in value)
  .toSorted((a, b) => a.name.localeCompare(b.name, 'en'));
