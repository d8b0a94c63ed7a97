/** Something in an archive, a folder or a repository, listed but not yet read. Folders are not listed. */
export interface SkillEntry {
  path: string;
  kind: 'file' | 'link' | 'other';
  size: number;
  executable: boolean;
  /** A file's bytes, never more than `size`, or a link's target. */
  read(): Promise<Buffer>;
}

const KINDS: Record<number, SkillEntry['kind']> = { 0: 'file', 0o100000: 'file', 0o120000: 'link' };

/** What a Unix mode says of an entry. Zips from Windows have a mode of 0. */
export const fromMode = (mode: number): Pick<SkillEntry, 'kind' | 'executable'> => ({
  kind: KINDS[mode & 0o170000] ?? 'other',
  executable: (mode & 0o100) !== 0,
});
