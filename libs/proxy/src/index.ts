export * from './http-agent.js';
export * from './proxy-for.js';
