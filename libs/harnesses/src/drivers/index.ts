import { claudeStreamJson } from './claude-stream-json.js';

export * from './driver.js';

export const DRIVERS = { 'claude-stream-json': claudeStreamJson };

export type DrivenProtocol = keyof typeof DRIVERS;
