export * from './keys.js';
export * from './local-servers.js';
