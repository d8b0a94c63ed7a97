import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hasCode, RetinueError } from '@retinue/client';
import { readJsonFile, writeJsonFile, writePrivateFile } from '@retinue/home';
import { Option, type Command } from 'commander';
import { wholeNumber, type Options } from './input.js';
import type { Session } from './session.js';

export type BaseFlags = Options & { baseRevision?: number; overwrite?: boolean };

/** These are the revisions at which the whole thing was last shown, and at which a part of it was shown or written. */
interface Seen {
  whole?: number;
  parts?: Record<string, number>;
}

interface Edit<Saved> {
  id: string;
  /** The new text of each part, which is undefined for a part that the edit leaves alone. */
  texts: Record<string, string | null | undefined>;
  flags: BaseFlags;
  send: (base_revision: number | undefined) => Promise<Saved>;
}

export const withBase = (command: Command): Command =>
  command
    .option(
      '--base-revision <number>',
      'refuse to replace text that has changed since this revision; by default, the one that you last read here',
      wholeNumber,
    )
    .addOption(new Option('--overwrite', 'replace the text even if it has changed').conflicts('baseRevision'));

/**
 * Remembers which revision of a text this command line has shown, so that an edit of it can name its base. An edit of
 * something that was never read here has no base, and so a script that only writes is never refused.
 */
export class Bases {
  constructor(private readonly session: Session) {}

  /** Notes that the whole thing, or one part of it, has been shown. */
  shown<Thing extends { id: string; revision: number }>(thing: Thing, part?: string): Thing {
    const { id, revision } = thing;
    if (part) this.noteParts(id, [part], revision);
    else this.write(id, { whole: revision });
    return thing;
  }

  forget(id: string): void {
    rmSync(this.path(`${id}.json`), { force: true });
  }

  async edit<Saved extends { revision: number }>({ id, texts, flags, send }: Edit<Saved>): Promise<Saved> {
    const parts = Object.keys(texts).filter((part) => texts[part] !== undefined);
    const seen = this.read(id);
    const known = parts.flatMap((part) => seen.parts?.[part] ?? seen.whole ?? []);
    const remembered = known.length > 0 ? Math.min(...known) : undefined;
    try {
      const saved = await send(flags.overwrite ? undefined : (flags.baseRevision ?? remembered));
      if (remembered) this.noteParts(id, parts, saved.revision);
      return saved;
    } catch (error) {
      if (!hasCode(error, 'revision_stale')) throw error;
      const advice = 'Nothing was saved. Read it again and redo your change, or add --overwrite to replace theirs.';
      throw new RetinueError(error.code, `${error.message} ${advice}${this.keepPipedText(id, texts, flags)}`);
    }
  }

  /** Text that came from standard input exists nowhere else. */
  private keepPipedText(id: string, texts: Edit<never>['texts'], flags: BaseFlags): string {
    const piped = Object.keys(flags)
      .find((flag) => flag.endsWith('Stdin'))
      ?.replace(/Stdin$/, '');
    const text = piped && (texts[piped] ?? Object.values(texts)[0]);
    if (!text) return '';
    const path = this.path(`${id}-${Date.now()}.txt`);
    writePrivateFile(path, text);
    return ` Your text is in ${path}`;
  }

  private noteParts(id: string, parts: string[], revision: number): void {
    const seen = this.read(id);
    this.write(id, { ...seen, parts: { ...seen.parts, ...Object.fromEntries(parts.map((part) => [part, revision])) } });
  }

  private read(id: string): Seen {
    return readJsonFile<Seen>(this.path(`${id}.json`)) ?? {};
  }

  private write(id: string, seen: Seen): void {
    if (JSON.stringify(seen) === JSON.stringify(this.read(id))) return;
    try {
      writeJsonFile(this.path(`${id}.json`), seen);
    } catch (error) {
      // Reading must work from a home that cannot be written to, as in a container.
      if (!(error as NodeJS.ErrnoException).syscall) throw error;
    }
  }

  /** A run has no profile. Its token tells it from other runs that share a temporary folder. */
  private path(name: string): string {
    const { session } = this;
    if (!session.inRun) return session.profile.path('edits', name);
    const run = createHash('sha256')
      .update(session.token ?? '')
      .digest('hex')
      .slice(0, 16);
    return join(tmpdir(), `retinue-edits-${run}`, name);
  }
}
