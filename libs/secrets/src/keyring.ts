import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';

const IV_BYTES = 12;
const TAG_BYTES = 16;
const KEY_ENTRY = /^([\w-]{1,32}):([\w+/-]{43}=?)$/;

export const generateKey = (): string => `${randomBytes(4).toString('hex')}:${randomBytes(32).toString('base64url')}`;

function parseKeys(text: string): Map<string, Buffer> {
  const entries = text
    .trim()
    .split(/[\s,]+/)
    .map((entry) => {
      const [, id, key] = KEY_ENTRY.exec(entry) ?? [];
      if (!id || !key) throw new Error('Each secret key must be written as <id>:<32 bytes in base64>.');
      return [id, Buffer.from(key, 'base64')] as const;
    });
  return new Map(entries);
}

/**
 * AES-256-GCM under named keys. A sealed value is `<key id>:<base64 of iv, tag and ciphertext>`,
 * and opens only for the owner it was sealed for, so it cannot be moved to another row.
 */
export class Keyring {
  /**
   * @param source `id:base64` entries, separated by commas or lines. The first seals; all open.
   * A file is read at each use, so that keys can change while services run.
   */
  constructor(private readonly source: string | { file: string }) {
    this.keys();
  }

  get currentId(): string {
    return [...this.keys().keys()][0]!;
  }

  seal(value: unknown, owner: string): string {
    const [id, key] = [...this.keys()][0]!;
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv('aes-256-gcm', key, iv).setAAD(Buffer.from(owner));
    const ciphertext = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    return `${id}:${Buffer.concat([iv, cipher.getAuthTag(), ciphertext]).toString('base64')}`;
  }

  open<Value>(sealed: string, owner: string): Value {
    const [id = '', encoded = ''] = sealed.split(':');
    const key = this.keys().get(id);
    if (!key) throw new Error(`A value is sealed under the key "${id}", which is not among the secret keys.`);
    const bytes = Buffer.from(encoded, 'base64');
    const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES })
      .setAAD(Buffer.from(owner))
      .setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    const plain = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]);
    return JSON.parse(plain.toString()) as Value;
  }

  private keys(): Map<string, Buffer> {
    return parseKeys(typeof this.source === 'string' ? this.source : readFileSync(this.source.file, 'utf8'));
  }
}
