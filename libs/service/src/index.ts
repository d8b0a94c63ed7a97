export * from './heap.js';
export * from './jobs.js';
export * from './nest-logger.js';
export * from './process.js';
export * from './redis-mode.js';
export * from './service.js';
export * from './sweep.js';
