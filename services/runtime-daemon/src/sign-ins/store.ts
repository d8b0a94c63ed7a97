import { randomUUID } from 'node:crypto';
import { realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import type { SignIn } from '@retinue/harnesses';
import { execaSync } from 'execa';
import type { Sandbox } from '../sandbox/sandbox.js';
import { handOver } from '../system/tool-user.js';
import { readAsTool, type Installed } from '../tool-settings/machine-files.js';

const SECURITY = '/usr/bin/security';
/** It waits for a person if the keychain is locked. */
const KEYCHAIN_TIMEOUT_MS = 2_000;
/** Each look at the keychain starts a program. */
const KEYCHAIN_KEPT_MS = 5_000;
/** `security -i` reads no longer line. */
const MAX_LINE_LENGTH = 4_000;

const keychainItems = new Map<string, { text: string; readAt: number }>();

/** Where the machine keeps one sign-in file's text: on disk, or on macOS perhaps in the keychain. */
export class SignInStore {
  constructor(
    readonly path: string,
    readonly keychainItem: string | undefined,
    private readonly sandbox: Sandbox,
  ) {}

  static of(path: string, kinds: SignIn[], { env }: Installed, sandbox: Sandbox): SignInStore {
    const hasKeychain = process.platform === 'darwin' && !sandbox.user.isOther;
    return new SignInStore(path, hasKeychain ? kinds[0]!.keychain?.(env) : undefined, sandbox);
  }

  /** Empty if there is no such item. */
  inKeychain(maxAgeMs = KEYCHAIN_KEPT_MS): string {
    const { keychainItem: item } = this;
    if (!item) return '';
    const known = keychainItems.get(item);
    if (known && performance.now() - known.readAt < maxAgeMs) return known.text;
    const args = ['find-generic-password', '-a', this.sandbox.user.name, '-s', item, '-w'];
    const { stdout, failed } = execaSync(SECURITY, args, { reject: false, timeout: KEYCHAIN_TIMEOUT_MS });
    keychainItems.set(item, { text: failed ? '' : stdout, readAt: performance.now() });
    return failed ? '' : stdout;
  }

  read(maxAgeMs?: number): string {
    return this.inKeychain(maxAgeMs) || new TextDecoder().decode(readAsTool(this.sandbox, this.path));
  }

  /** Replaces the text as a whole, unless someone else has changed it since it was `expected`. */
  replace(expected: string, text: string): boolean {
    if (this.inKeychain(0)) return this.read() === expected && this.saveInKeychain(text);
    const target = realpathSync(this.path);
    const { uid, mode } = statSync(target);
    if (uid !== this.sandbox.user.uid) return false;
    const draft = `${target}.${randomUUID()}`;
    try {
      writeFileSync(draft, text, { mode: mode & 0o777, flag: 'wx', flush: true });
      handOver(this.sandbox.user, draft);
      if (this.read() !== expected) return false;
      renameSync(draft, target);
      return true;
    } finally {
      rmSync(draft, { force: true });
    }
  }

  /** The text goes by the program's input where it fits, so that no command line shows it. */
  private saveInKeychain(text: string): boolean {
    const item = this.keychainItem!;
    const args = [
      'add-generic-password',
      '-U',
      '-a',
      this.sandbox.user.name,
      '-s',
      item,
      '-X',
      Buffer.from(text).toString('hex'),
    ];
    const line = `${args.map((word) => `"${word}"`).join(' ')}\n`;
    const options = { timeout: KEYCHAIN_TIMEOUT_MS, reject: false };
    const { failed } =
      line.length <= MAX_LINE_LENGTH
        ? execaSync(SECURITY, ['-i'], { ...options, input: line })
        : execaSync(SECURITY, args, options);
    keychainItems.delete(item);
    return !failed;
  }
}
