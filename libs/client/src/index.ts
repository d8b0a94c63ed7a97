export { hasCode, RetinueError } from '@retinue/contracts/errors';
export * from './client.js';
export * from './fetch-transport.js';
export * from './node-transport.js';
export * from './transport.js';
