import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Launching } from '@retinue/harnesses';
import type { InstalledTool } from '../machine/machine.js';
import { entriesOf, ownSkillsOf } from '../machine/own-skills.js';
import { PlacedFiles } from './placed-files.js';

/** Makes room in a conversation's own home, where a file is only what the tool saved while the machine had none. */
export function makeRoom(path: string): boolean {
  if (!PlacedFiles.canHold(join(path, '..'))) return false;
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return false;
  rmSync(path, { force: true });
  return true;
}

/** Links in all of the machine's home that the run has no version of, so its sign-in and settings apply and stay shared. */
export function mirrorHome(tool: InstalledTool, { machine, home, hiddenSkills }: Launching, placed: PlacedFiles): void {
  const {
    skills,
    home: { mirror },
  } = tool.descriptor;
  const linkAll = (from: string, into: string, isLeftOut: (name: string) => boolean): void => {
    for (const name of entriesOf(from)) {
      const path = join(into, name);
      if (!isLeftOut(name) && !placed.has(path) && makeRoom(path)) placed.link(join(from, name), path);
    }
  };
  const mergesSkills = skills.under === 'home';
  const source = mirror!.source?.(machine);
  linkAll(source ?? machine.home, home, (name) => mirror!.private.test(name) || (mergesSkills && name === skills.path));
  // A tool's own bookkeeping starts with a dot, and is written anew.
  if (mergesSkills)
    linkAll(
      source ? join(source, skills.path) : ownSkillsOf(tool),
      join(home, skills.path),
      (name) => name.startsWith('.') || hiddenSkills.includes(name),
    );
}
