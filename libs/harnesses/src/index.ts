export * from './descriptor.js';
export * from './drivers/driver.js';
export * from './drivers/turn.js';
export * from './failures.js';
export { record, type Loose } from './loose-json.js';
export * from './reserved-arguments.js';
export * from './spending.js';
export * from './tools/index.js';
export * from './variables.js';
