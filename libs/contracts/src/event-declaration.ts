import type { ServiceName } from './services.js';

export type Emitter = ServiceName | 'any service' | 'a restore';

export interface EventDeclaration<Details = unknown> {
  emitters: Emitter[];
  isAudited: boolean;
  /** This field is never set. It carries the type. */
  details?: Details;
}

/** Declares an event that becomes a record in the audit log. */
export const audited = <Details>(...emitters: [Emitter, ...Emitter[]]): EventDeclaration<Details> => ({
  emitters,
  isAudited: true,
});

/** Declares an event that only its handlers hear of. */
export const unaudited = <Details>(...emitters: [Emitter, ...Emitter[]]): EventDeclaration<Details> => ({
  emitters,
  isAudited: false,
});
