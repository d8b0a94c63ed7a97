import { existsSync, lstatSync, rmSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { PlacedFiles } from '../sandbox/placed-files.js';
import { entriesOf, isWithin } from '../system/paths.js';
import type { ToolSettings } from '../tool-settings/tool-settings.js';
import type { OwnHome } from './own-home.js';

/** Makes room in a conversation's own home, where a file is only what the tool saved while the machine had none. */
export function makeRoom(path: string): boolean {
  if (!PlacedFiles.canHold(join(path, '..'))) return false;
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return false;
  rmSync(path, { force: true });
  return true;
}

/**
 * Links in what the tool has at its usual path and the run has no version of, so the machine's settings apply.
 * @param own What lies at that path in a sandbox. Without it, the links lead to the machine's own files.
 */
export function mirrorHome(
  settings: ToolSettings,
  own: OwnHome | undefined,
  { home, hiddenSkills }: { home: string; hiddenSkills: string[] },
  placed: PlacedFiles,
): void {
  const { source, entries, signIns, tool } = settings;
  const {
    skills,
    home: { mirror, skills: ownSkills = 'skills' },
  } = tool.descriptor;
  const link = (from: string, into: string, names: string[]): void => {
    for (const name of names) {
      const [target, path] = [join(from, name), join(into, name)];
      if (!placed.has(path) && makeRoom(path)) placed.link(own?.seenAt(target) ?? target, path);
    }
  };
  const shown = [...entries.map(({ path }) => path), ...[...signIns.keys()].filter((path) => existsSync(path))]
    .filter((path) => isWithin(path, source))
    .map((path) => relative(source, path).split('/')[0]!);
  const mergesSkills = skills.under === 'home';
  const names = own ? shown : entriesOf(source);
  link(
    source,
    home,
    names.filter((name) => !mirror!.private.test(name) && !(mergesSkills && name === skills.path)),
  );
  if (!mergesSkills) return;
  const folder = resolve(source, ownSkills);
  // A tool's own bookkeeping starts with a dot, and is written anew.
  link(
    folder,
    join(home, skills.path),
    entriesOf(folder).filter((name) => !name.startsWith('.') && !hiddenSkills.includes(name)),
  );
}
