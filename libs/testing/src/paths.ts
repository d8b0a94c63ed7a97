import { join } from 'node:path';

/** npm runs every script from the project's root. */
export const built = (program: string): string => join(process.cwd(), 'dist', `${program}.js`);
export const cached = (...parts: string[]): string => join(process.cwd(), '.cache', ...parts);
