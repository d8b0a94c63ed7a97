import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { entriesOf } from '../system/paths.js';
import type { InstalledTool } from './installed-tool.js';
import { homeOf } from './machine-files.js';

/** Where the tool keeps the machine's own skills. */
export const ownSkillsOf = ({ descriptor, env }: InstalledTool): string =>
  resolve(homeOf(descriptor, env), descriptor.home.skills ?? 'skills');

export const skillFoldersIn = (root: string): string[] =>
  entriesOf(root).filter((name) => name.length <= 200 && existsSync(join(root, name, 'SKILL.md')));
