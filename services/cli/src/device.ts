import { hostname } from 'node:os';

/** The token that a sign-in gives is named after this. */
export const device = (): string => `the CLI on ${hostname().slice(0, 50)}`;
