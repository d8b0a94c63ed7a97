export * from './arguments.js';
export * from './descriptor.js';
export * from './drivers/index.js';
export * from './failures.js';
export * from './tools/index.js';
export * from './variables.js';
export * from './reserved-arguments.js';
