/** Git's settings, as it lists them and as it reads them. */
import { chmodSync, renameSync, writeFileSync } from 'node:fs';

/** The key is as `git config` takes it, such as `url.https://example.com/.insteadOf`. */
export type Setting = [key: string, value: string];

const escaped = (text: string): string => text.replaceAll(/["\\]/g, '\\$&');

export function settingsText(settings: Setting[]): string {
  return settings
    .map(([key, value]) => {
      const [section, ...middle] = key.split('.');
      const name = middle.pop();
      const subsection = middle.length > 0 ? ` "${escaped(middle.join('.'))}"` : '';
      return `[${section}${subsection}]\n\t${name} = "${escaped(value).replaceAll('\n', '\\n')}"\n`;
    })
    .join('');
}

/** A git that starts meanwhile reads the old file or the new one. Only the daemon may be able to write the directory. */
export function writeSettings(path: string, settings: Setting[]): void {
  writeFileSync(`${path}.new`, settingsText(settings));
  chmodSync(`${path}.new`, 0o644);
  renameSync(`${path}.new`, path);
}

/** One entry of `git config --null`. A key that stands alone means true. */
export function settingIn(entry: string): Setting {
  const [key, ...lines] = entry.split('\n');
  return [key!, lines.length > 0 ? lines.join('\n') : 'true'];
}

export const settingsIn = (output = ''): Setting[] => output.split('\0').filter(Boolean).map(settingIn);
