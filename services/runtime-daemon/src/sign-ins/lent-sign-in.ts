import { randomUUID } from 'node:crypto';
import { rmSync, watch, type FSWatcher } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { SignIn } from '@retinue/harnesses';
import { readJsonFile, privateDirectory, writeJsonFile } from '@retinue/home';
import type { Sandbox } from '../sandbox/sandbox.js';
import { entriesOf, follow, lstatIfThere } from '../system/paths.js';
import { overwriteSaved, readSaved } from '../tool-settings/saved-files.js';
import { SignInStore } from './store.js';
import { copyTokens, entriesIn, expiryOf, isRefreshOf, tokensOf, versionOf, type TokenEntry } from './tokens.js';

const MAX_BYTES = 1024 * 1024;
/** A tool's writes of one save are taken together, and a run that keeps writing costs little. */
const SETTLE_MS = 10;
/** Each token is masked for as long as the process lives, so a run may bring only so many. */
const MAX_TOKENS = 1_000;

/** What the next daemon needs in order to bring a refresh home. It holds no token. */
interface Note {
  path: string;
  keychainItem?: string;
  copy: string;
  kinds: SignIn[];
  /** The version of each entry when the copy and the machine last agreed. */
  agreed: Record<string, string>;
}

const notesOf = ({ manifests }: Sandbox): string => join(manifests, '../sign-ins');

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The tool is in the middle of writing it, and the next write is noticed too.
    return undefined;
  }
}

/**
 * A run's copy of one sign-in file, kept in step with the machine's. Every step is synchronous, so a daemon takes one
 * refresh at a time.
 */
export class LentSignIn {
  private static readonly live = new Set<LentSignIn>();
  /** Every token that the copy has held. */
  private readonly tokens = new Set<string>();
  /** The versions that the machine has moved on from. A tool may save one again from its memory. */
  private readonly superseded = new Set<string>();
  private readonly watchers: FSWatcher[] = [];
  private timer?: NodeJS.Timeout;
  private copyStamp = '';
  private failure?: Error;

  private constructor(
    private readonly store: SignInStore,
    private readonly note: Note,
    private readonly noteFile: string,
  ) {}

  /** @param copy The real path of the run's file, which has been written with `text`. */
  static lend(sandbox: Sandbox, store: SignInStore, kinds: SignIn[], copy: string, text: string): LentSignIn {
    const note: Note = { path: store.path, keychainItem: store.keychainItem, copy, kinds, agreed: {} };
    const lent = new LentSignIn(store, note, join(privateDirectory(notesOf(sandbox)), `${randomUUID()}.json`));
    for (const entry of lent.entriesIn(parsed(text))) note.agreed[entry.id] = versionOf(entry);
    writeJsonFile(lent.noteFile, note);
    LentSignIn.live.add(lent);
    for (const path of [copy, follow(store.path)?.real ?? []].flat()) lent.watch(path);
    lent.sync();
    return lent;
  }

  /** Brings home what the runs of a killed daemon had refreshed. Their processes must have ended. */
  static recover(sandbox: Sandbox): void {
    for (const file of entriesOf(notesOf(sandbox)).map((name) => join(notesOf(sandbox), name))) {
      const note = file.endsWith('.json') ? readJsonFile<Note>(file) : undefined;
      if (note) new LentSignIn(new SignInStore(note.path, note.keychainItem, sandbox), note, file).sync();
      rmSync(file, { force: true });
    }
  }

  /** A run can print a token the moment that it has saved it, so this looks at the file first. */
  get secrets(): string[] {
    if (this.stampOfCopy() !== this.copyStamp) this.sync();
    return [...this.tokens];
  }

  /** The versions of the entries whose tokens expire within this time. */
  expiring(withinMs: number): string[] {
    return this.entriesIn(parsed(readSaved(this.note.copy, MAX_BYTES)))
      .filter((entry) => expiryOf(entry) < Date.now() + withinMs)
      .map(versionOf);
  }

  /** Why a refresh could not be saved on the machine, if that has happened since this was last asked. */
  takeFailure(): Error | undefined {
    const { failure } = this;
    this.failure = undefined;
    return failure;
  }

  sync(): void {
    try {
      if (this.exchange())
        for (const other of LentSignIn.live) if (other !== this && other.store.path === this.store.path) other.sync();
    } catch (error) {
      this.failure = error as Error;
    }
  }

  /** To be called once the run's processes have ended. */
  close(): void {
    for (const watcher of this.watchers) watcher.close();
    clearTimeout(this.timer);
    this.sync();
    LentSignIn.live.delete(this);
    rmSync(this.noteFile, { force: true });
  }

  /** Whichever side has changed since they agreed gives its tokens to the other. If both have, the machine's stay. */
  private exchange(): boolean {
    const { store, note } = this;
    this.copyStamp = this.stampOfCopy();
    const copy = parsed(readSaved(note.copy, MAX_BYTES));
    const lent = new Map(this.entriesIn(copy).map((entry) => [entry.id, entry]));
    this.remember([...lent.values()]);
    const text = store.read();
    const machine = parsed(text);
    const [taken, given]: [TokenEntry[], TokenEntry[]] = [[], []];
    for (const own of this.entriesIn(machine)) {
      const runs = lent.get(own.id);
      if (!runs || !Object.hasOwn(note.agreed, own.id)) continue;
      if (versionOf(own) !== note.agreed[own.id]) {
        copyTokens(own, runs);
        given.push(own);
      } else if (this.tokens.size < MAX_TOKENS && !this.superseded.has(versionOf(runs)) && isRefreshOf(own, runs)) {
        copyTokens(runs, own);
        taken.push(own);
      }
    }
    this.remember(given);
    const isSaved = taken.length > 0 && store.replace(text, `${JSON.stringify(machine, null, 2)}\n`);
    const isGiven = given.length > 0 && overwriteSaved(note.copy, JSON.stringify(copy), MAX_BYTES);
    for (const entry of [...(isSaved ? taken : []), ...(isGiven ? given : [])]) {
      this.superseded.add(note.agreed[entry.id]!);
      note.agreed[entry.id] = versionOf(entry);
    }
    if (isSaved || isGiven) writeJsonFile(this.noteFile, note);
    return isSaved;
  }

  private remember(entries: TokenEntry[]): void {
    for (const token of entries.flatMap(tokensOf)) if (this.tokens.size < MAX_TOKENS) this.tokens.add(token);
  }

  private entriesIn(document: unknown): TokenEntry[] {
    return this.note.kinds.flatMap((kind) => entriesIn(document, kind));
  }

  private stampOfCopy(): string {
    const stats = lstatIfThere(this.note.copy);
    return `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
  }

  /** The folder is watched, because a tool may save by renaming. Without a watch, a turn's start and end still sync. */
  private watch(path: string): void {
    const changed = (_: string, name: string | null): void => {
      if (name !== null && name !== basename(path)) return;
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        this.sync();
      }, SETTLE_MS);
    };
    try {
      this.watchers.push(watch(dirname(path), { persistent: false }, changed).on('error', () => undefined));
    } catch {
      // The machine has run out of watches.
    }
  }
}
