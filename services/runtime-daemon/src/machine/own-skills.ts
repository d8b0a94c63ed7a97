import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { homeOf } from './machine-files.js';
import type { InstalledTool } from './machine.js';

/** Where the tool keeps the machine's own skills. */
export const ownSkillsOf = ({ descriptor, env }: InstalledTool): string =>
  resolve(homeOf(descriptor, env), descriptor.home.skills ?? 'skills');

export function entriesOf(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}

export const skillFoldersIn = (root: string): string[] =>
  entriesOf(root).filter((name) => name.length <= 200 && existsSync(join(root, name, 'SKILL.md')));
