import type { Logger } from '@retinue/observability';
import type { SkillCache } from '../launch/skill-cache.js';
import type { Outbox } from '../link/outbox.js';
import type { Machine } from '../machine/machine.js';
import type { RepositoryCache } from '../repositories/repository-cache.js';
import type { WarmPool } from '../sessions/warm-pool.js';
import type { DaemonSettings } from '../settings.js';
import type { CheckoutRequests } from './checkout-requests.js';

export interface RunContext {
  settings: DaemonSettings;
  machine: Machine;
  outbox: Outbox;
  skills: SkillCache;
  repositories: RepositoryCache;
  checkoutRequests: CheckoutRequests;
  pool: WarmPool;
  log: Logger;
}
