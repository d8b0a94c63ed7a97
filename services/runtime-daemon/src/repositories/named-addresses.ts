/** The other addresses that a repository's history names. The daemon goes to those with its owner's credentials. */
import { assertRepositoryUrl } from '@retinue/contracts';
import { settingsIn } from './config-file.js';

/** Of each kind, and the newest come first. */
const MAX_ADDRESSES = 500;
const MAX_VERSIONS = 200;

export interface Named {
  submodules: string[];
  lfsServers: string[];
}

/** Runs git in the repository. */
type Asker = (input: string, ...args: string[]) => Promise<string>;

/** As git reads a submodule's `./` and `../`, where the colon of `host:path` also ends a part. */
export function resolveRelative(base: string, url: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  let [head, rest, separator] = [base.replace(/\/$/, ''), url, '/'];
  for (let step; (step = /^\.\.?\//.exec(rest)?.[0]); rest = rest.slice(step.length)) {
    if (step === './') continue;
    if (!head.includes('/')) separator = ':';
    head = head.slice(0, Math.max(0, head.lastIndexOf(separator)));
  }
  return `${head}${separator}${rest}`.replace(/\/$/, '');
}

function isPlainAddress(url: string): boolean {
  try {
    assertRepositoryUrl(url);
    return true;
  } catch {
    return false;
  }
}

const fewOf = (urls: string[]): string[] => [...new Set(urls)].filter(isPlainAddress).slice(0, MAX_ADDRESSES);

export const sumOfNamed = (...parts: Named[]): Named => ({
  submodules: fewOf(parts.flatMap(({ submodules }) => submodules)),
  lfsServers: fewOf(parts.flatMap(({ lfsServers }) => lfsServers)),
});

/** What `.gitmodules` and `.lfsconfig` name in the history of `tips`, apart from the history of `known`. */
export async function namedBetween(
  ask: Asker,
  url: string,
  { tips, known }: Record<'tips' | 'known', string[]>,
): Promise<Named & { isWhole: boolean }> {
  const range = [...tips, ...known.map((tip) => `^${tip}`)].map((tip) => `${tip}^{commit}\n`).join('');
  const flags = ['--objects', '--full-history', '--ignore-missing', '--stdin'];
  const objects = await ask(range, 'rev-list', ...flags, '--', '.gitmodules', '.lfsconfig');
  const versions = [...objects.matchAll(/^([0-9a-f]+) \.(?:gitmodules|lfsconfig)$/gm)].map(([, id]) => id!);
  const named: Named = { submodules: [], lfsServers: [] };
  for (const id of versions.slice(0, MAX_VERSIONS)) {
    // A version that git cannot read names nothing.
    const listed = await ask('', 'config', '--no-includes', '--null', '--list', '--blob', id).catch(() => '');
    for (const [key, value] of settingsIn(listed)) {
      if (/^submodule\..*\.url$/s.test(key)) named.submodules.push(resolveRelative(url, value));
      if (key === 'lfs.url') named.lfsServers.push(value);
    }
  }
  const most = Math.max(new Set(named.submodules).size, new Set(named.lfsServers).size);
  return { ...sumOfNamed(named), isWhole: versions.length <= MAX_VERSIONS && most <= MAX_ADDRESSES };
}
