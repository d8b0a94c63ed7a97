export { roleOf, rolesScript } from './database-roles.js';
export * from './key-directory.js';
export * from './keys.js';
export * from './local-servers.js';
export { envFile } from './secret-sets.js';
export * from './server-process.js';
