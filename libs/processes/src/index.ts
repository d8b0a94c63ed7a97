export * from './inspect.js';
export * from './pid-file.js';
export * from './users.js';
