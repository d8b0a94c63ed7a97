export * from './columns.js';
export * from './conditions.js';
export * from './derived-id.js';
export type { DurableCommand } from './durable-commands.js';
export * from './idempotency.js';
export * from './outbox.js';
export * from './sealed-column.js';
export * from './sql-migration.js';
export * from './store.js';
