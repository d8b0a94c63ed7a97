import { string } from '../loose-json.js';

/** Whether a base URL is unset, or is this host's. The daemon's route to a host has the host in its path. */
export const leadsTo = (host: string, url: unknown): boolean => !url || `${string(url)}/`.includes(`/${host}/`);
