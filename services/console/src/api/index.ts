export { repeats } from './act-once';
export * from './live';
export * from './queries';
export * from './session';
export * from './streams';
export * from './workspace';
