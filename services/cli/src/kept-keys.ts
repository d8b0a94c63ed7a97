import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isInDoubt, KEEP_KEY_MS, newKey, type KeyKeeper, type Write } from '@retinue/client';
import { defaultHome, writePrivateFile } from '@retinue/home';
import { notice } from './output.js';

const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const folder = (): string => join(process.env.RETINUE_HOME || defaultHome(), 'unanswered');

const isRecent = (file: string): boolean =>
  Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < KEEP_KEY_MS;

function removeOldKeys(): void {
  for (const file of readdirSync(folder()).map((name) => join(folder(), name)))
    if (!isRecent(file)) rmSync(file, { force: true });
}

function fileOf({ method, url, body = '' }: Write): string {
  const name = createHash('sha256').update(`${method} ${url.href} `).update(body).digest('hex');
  return join(folder(), name);
}

/** The file is moved first, so that only one of several commands that run at once gets its key. */
function takeKey(file: string): string | undefined {
  if (!existsSync(file)) return undefined;
  const taken = `${file}.taken.${process.pid}`;
  try {
    renameSync(file, taken);
  } catch {
    return undefined;
  }
  const key = isRecent(taken) ? readFileSync(taken, 'utf8') : undefined;
  rmSync(taken, { force: true });
  return key;
}

/**
 * Makes a command safe to run again. If it fails without knowing whether it added something, it leaves its idempotency
 * keys in files that are named after its requests. The next command to make the same request takes that key.
 */
export class KeptKeys {
  /** What this command last added or tried to add at each path. A chat's earlier messages are no steps of its latest. */
  private readonly used = new Map<string, { file: string; key: string }>();

  readonly keeper: KeyKeeper = async (write, send) => {
    // A change of settings can simply be made again, and an old key would hide that someone has undone it since.
    if (!write.adds) return send(newKey());
    const file = fileOf(write);
    const kept = takeKey(file);
    if (kept) notice('The last try of this got no reply. If it went through, its result follows and nothing is added.');
    const key = kept ?? newKey();
    this.used.set(write.url.pathname, { file, key });
    for (const signal of INTERRUPTS) process.once(signal, this.onInterrupt);
    try {
      return await send(key);
    } catch (error) {
      if (isInDoubt(error)) this.keep();
      this.used.clear();
      throw error;
    } finally {
      for (const signal of INTERRUPTS) process.off(signal, this.onInterrupt);
    }
  };

  /** Call this when the command fails for want of a reply. Its earlier steps will be made again too. */
  keep(): void {
    try {
      for (const { file, key } of this.used.values()) writePrivateFile(file, key);
      if (this.used.size > 0) removeOldKeys();
    } catch (error) {
      notice(
        `Check whether this went through before you repeat it. Its key could not be saved: ${(error as Error).message}`,
      );
    }
  }

  private readonly onInterrupt = (signal: NodeJS.Signals): void => {
    this.keep();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
}
