import { words } from '@retinue/harnesses';
import type { Settings, SettingsFiles } from '../../toolchains/settings-files.js';
import { addressOf, withNetrc, type Found, type Mirror } from './mirror.js';

const PASSED = words('GOPROXY GOSUMDB GOPRIVATE GONOPROXY GONOSUMDB GOINSECURE GOFLAGS GOTOOLCHAIN');

const parseGoSettings = (text: string): Settings =>
  Object.fromEntries([...text.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name!, value!.trim()]));

/** Go's module proxies and checksum database, from its variables and what `go env -w` wrote. */
export function goMirrors(files: SettingsFiles): Found {
  const usual =
    process.platform === 'darwin' ? files.inHome('Library/Application Support/go/env') : files.inConfig('go/env');
  const written = files.parse(files.variable('GOENV') ?? usual, parseGoSettings);
  const env = Object.fromEntries(
    PASSED.map((name) => [name, files.variable(name) ?? (written[name] as string | undefined)]),
  );
  const mirrors: Mirror[] = [];
  const admit = (entry: string): string => {
    // `direct` and `off` are no addresses, and one with no scheme is HTTPS.
    if (!/[.:/]/.test(entry) || entry.startsWith('file:')) return entry;
    const address = addressOf(entry.includes('://') ? entry : `https://${entry}`);
    if (address) mirrors.push(withNetrc(files, address));
    return address?.url ?? 'off';
  };
  env.GOPROXY &&= env.GOPROXY.replaceAll(/[^,|\s]+/g, admit);
  env.GOSUMDB &&= env.GOSUMDB.replace(/(?<=\s)\S+$/, admit);
  return { mirrors, env };
}
