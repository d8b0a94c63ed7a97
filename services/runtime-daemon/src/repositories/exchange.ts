import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Listing } from './listing.js';
import type { Mirror } from './mirror.js';
import type { PushRules } from './push-rules.js';

/** One request of a run's git, for a repository that the daemon carries for it. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  mirror: Mirror;
  /** The refs that the run was last shown. */
  listing: Listing;
  rules: PushRules;
  /** Where the run finds the repository. */
  url: string;
  isCarried: (url: string) => boolean;
  notice: (text: string) => void;
}
