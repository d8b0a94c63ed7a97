import type { ServiceName } from '../operation.js';
import { declarationsOf } from './declarations.js';

const resealOf = (service: ServiceName) =>
  declarationsOf(service).command<{ key_id: string }, number>('reseal', { once: true });

/** Each seals again, under the first key, a batch of what it stores under any other. Zero means that none is left. */
export const RESEAL = {
  'agent-config': resealOf('agent-config'),
  'mcp-registry': resealOf('mcp-registry'),
  'run-scheduler': resealOf('run-scheduler'),
  audit: resealOf('audit'),
};
