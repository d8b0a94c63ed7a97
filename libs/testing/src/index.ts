export { until } from '@retinue/flow';
export * from './grpc-client.js';
export * from './link-proxy.js';
export * from './machine.js';
export * from './scripted-model.js';
export * from './stack.js';
export * from './stand-in/control.js';
export * from './tasks.js';
