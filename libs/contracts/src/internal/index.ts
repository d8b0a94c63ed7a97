export * from './access.js';
export * from './agent-config.js';
export * from './audit.js';
export * from './collab.js';
export * from './declarations.js';
export * from './mcp-registry.js';
export * from './reseal.js';
export * from './run-scheduler.js';
