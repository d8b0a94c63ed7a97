export * from './agents.js';
export * from './audit.js';
export * from './machines.js';
export * from './people.js';
export * from './runtimes.js';
export * from './tasks.js';
export * from './workspaces.js';
