import { servicesThatNeed, type ServiceThatNeeds } from '../services.js';
import { declarationsOf, type Command } from './declarations.js';

/** Each seals again, under the first key, a batch of what it stores under any other. Zero means that none is left. */
export const RESEAL = Object.fromEntries(
  servicesThatNeed('secret-keys').map((service) => [
    service,
    declarationsOf(service).command('reseal', { once: true }),
  ]),
) as Record<ServiceThatNeeds<'secret-keys'>, Command<{ key_id: string }, number>>;
