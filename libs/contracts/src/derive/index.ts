import numbers from '../field-numbers.json' with { type: 'json' };
import type { FieldNumbers } from './proto.js';

export * from './limits.js';
export * from './openapi.js';
export * from './proto.js';

export const FIELD_NUMBERS: FieldNumbers = numbers;
export * from './proto-codec.js';
