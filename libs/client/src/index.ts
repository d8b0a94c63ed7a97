export { hasCode, RetinueError } from '@retinue/contracts/errors';
export { allPages, eachPage } from '@retinue/contracts/pages';
export * from './client.js';
export * from './fetch-transport.js';
export * from './node-transport.js';
export { isInDoubt, KEEP_KEY_MS, newKey } from './retries.js';
export * from './transport.js';
