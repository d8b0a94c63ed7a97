export * from './batcher.js';
export * from './chores.js';
export * from './coalescer.js';
export * from './until.js';
