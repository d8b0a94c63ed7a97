import { collab } from './2027-01-02-0730-collab.js';
import { closedFeeds } from './2027-01-02-1139-closed-feeds.js';
import { longHistories } from './2027-01-02-1148-long-histories.js';
import { handOverRepositories } from './2027-01-04-1905-hand-over-repositories.js';
import { durableCommands } from './2027-01-04-1920-durable-commands.js';
import { earlierText } from './2027-01-04-2030-earlier-text.js';
import { vouching } from './2027-01-04-2100-vouching.js';

export const migrations = [
  collab,
  closedFeeds,
  longHistories,
  handOverRepositories,
  durableCommands,
  earlierText,
  vouching,
];
