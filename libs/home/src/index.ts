export * from './files.js';
export * from './profile.js';
export * from './programs.js';
