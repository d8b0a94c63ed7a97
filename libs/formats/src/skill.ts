import type { JsonObject } from '@retinue/contracts';
import { RetinueError } from '@retinue/contracts/errors';
import { MIB, quoted } from './text.js';

export interface SkillFile {
  path: string;
  content: Buffer;
  executable: boolean;
}

export interface SkillBundle {
  name: string;
  description: string;
  /** The text of SKILL.md as written, without a byte-order mark. */
  content: string;
  /** The front matter's other keys. */
  config: JsonObject;
  /** The files are sorted by path, and leave out SKILL.md. */
  files: SkillFile[];
}

export const SKILL_LIMITS = { fileBytes: 8 * MIB, files: 1000, totalBytes: 32 * MIB } as const;
export const SKILL_FILE = 'SKILL.md';
/** Linux and macOS take names of 255 bytes; macOS takes paths of 1,024, the work directory included. */
const MAX_NAME_BYTES = 255;
const MAX_PATH_BYTES = 512;
/** Folders within folders, in whatever holds a skill. */
export const MAX_PATH_DEPTH = 64;

export const isAbsolutePath = (path: string): boolean => /^(?:[\\/]|[A-Za-z]:)/.test(path);
export const segmentsOf = (path: string): string[] => path.split(/[\\/]/).filter((part) => part !== '' && part !== '.');
/** What macOS and Windows take for the same name. */
const folded = (path: string): string => path.normalize('NFC').toUpperCase().toLowerCase();
export const isSkillFile = (name: string): boolean => folded(name) === 'skill.md';

export const leavesFolder = (path: string): boolean => isAbsolutePath(path) || segmentsOf(path).includes('..');

/** What is wrong with a file's path, continuing a sentence about it. */
export function pathProblem(path: string): string | undefined {
  const segments = segmentsOf(path);
  if (/[\p{Cc}\p{Surrogate}]/u.test(path)) return 'must not hold control characters';
  if (leavesFolder(path) || isAbsolutePath(segments.join('/')))
    return "must be relative and stay inside the skill's folder";
  if (segments.length === 0 || /[\\/]$/.test(path) || !path.trim()) return 'must name a file';
  if (isSkillFile(segments[0]!)) return `must not be ${SKILL_FILE}, which is the skill's content`;
  // A repository planted in the work directory would run its hooks.
  if (segments.some((name) => folded(name) === '.git')) return 'must not be inside .git';
  if (Buffer.byteLength(path) > MAX_PATH_BYTES || segments.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES))
    return `must be at most ${MAX_PATH_BYTES} bytes, and ${MAX_NAME_BYTES} for each name in it`;
  return undefined;
}

/** The path of a skill's file in its one stored spelling. */
export function skillPath(path: string, field: string): string {
  const problem = pathProblem(path);
  if (problem) throw RetinueError.invalid(field, problem);
  return segmentsOf(path).join('/');
}

/** A skill's files, SKILL.md first, as they lie in `folder`. */
export const filesOfSkill = ({ content, files }: SkillBundle, folder: string): SkillFile[] =>
  [{ path: SKILL_FILE, content: Buffer.from(content), executable: false }, ...files].map((file) => ({
    ...file,
    path: `${folder}/${file.path}`,
  }));

export function assertFileCount(count: number, field: string): void {
  if (count > SKILL_LIMITS.files) throw RetinueError.invalid(field, `must have at most ${SKILL_LIMITS.files} files`);
}

export const tooLargeInAll = (field: string): RetinueError =>
  RetinueError.invalid(field, `must be at most ${SKILL_LIMITS.totalBytes / MIB} MiB in all, packed or unpacked`);

function assertNoCollisions(paths: string[], field: string): void {
  const taken = new Map<string, { path: string; isFile: boolean }>();
  for (const file of paths) {
    const segments = file.split('/');
    for (let depth = 1; depth <= segments.length; depth++) {
      const path = segments.slice(0, depth).join('/');
      const isFile = depth === segments.length;
      const other = taken.get(folded(path));
      if (other && other.path !== path)
        throw RetinueError.invalid(field, `has ${quoted(other.path)} and ${quoted(path)}, which are one name on macOS`);
      if (other && (isFile || other.isFile)) {
        const how = isFile && other.isFile ? 'twice' : 'as both a file and a folder';
        throw RetinueError.invalid(field, `has ${quoted(path)} ${how}`);
      }
      taken.set(folded(path), { path, isFile });
    }
  }
}

/** As `assertSkillFits`, for a SKILL.md that has not been read yet. */
export function assertSizesFit(contentBytes: number, files: { path: string; size: number }[], field: string): void {
  assertFileCount(files.length, field);
  const all = [{ path: SKILL_FILE, size: contentBytes }, ...files];
  const large = all.find(({ size }) => size > SKILL_LIMITS.fileBytes);
  if (large)
    throw RetinueError.invalid(
      field,
      `has ${quoted(large.path)}, which is over the ${SKILL_LIMITS.fileBytes / MIB} MiB allowed for a file`,
    );
  if (all.reduce((sum, { size }) => sum + size, 0) > SKILL_LIMITS.totalBytes) throw tooLargeInAll(field);
  assertNoCollisions(
    all.map(({ path }) => path),
    field,
  );
}

/** Refuses a skill that is over the limits, or whose files could not all be written on every machine. */
export function assertSkillFits(content: string, files: { path: string; size: number }[], field: string): void {
  assertSizesFit(Buffer.byteLength(content), files, field);
}
