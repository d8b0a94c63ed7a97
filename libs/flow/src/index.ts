export * from './batched-reads.js';
export * from './batcher.js';
export * from './periodic-work.js';
export * from './coalescer.js';
export * from './end-of-turn.js';
export * from './lanes.js';
export * from './until.js';
