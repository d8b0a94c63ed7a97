import { record, records, string } from '@retinue/harnesses';
import { XMLBuilder, XMLParser } from 'fast-xml-parser';
import type { SettingsFiles } from '../../toolchains/settings-files.js';
import { addressOf, basic, type Found, type Places } from './mirror.js';

const parser = new XMLParser({ parseTagValue: false, isArray: (name) => name === 'mirror' || name === 'server' });

/** Java trusts only a store of its own. Maven locks no addresses, so it is given the daemon's in place of each mirror's. */
export function mavenMirrors(files: SettingsFiles, { served }: Places): Found {
  const settings = record(files.parse(files.inHome('.m2/settings.xml'), (text) => parser.parse(text, true)).settings);
  const servers = records(record(settings.servers).server);
  const value = (text: unknown): string => files.filled(string(text));
  const mirror = records(record(settings.mirrors).mirror).flatMap(({ id, url, mirrorOf, blocked }) => {
    const address = addressOf(value(url));
    if (!address || blocked === 'true') return [];
    const { username, password } = servers.find((server) => server.id === id) ?? {};
    const credential = basic(value(username), value(password)) ?? address.credential;
    return [{ id: string(id), mirrorOf: string(mirrorOf), url: served({ scope: address.scope, credential }) }];
  });
  const own = { settings: { mirrors: { mirror } } };
  return { mirrors: [], homeFiles: mirror.length > 0 ? { '.m2/settings.xml': new XMLBuilder().build(own) } : {} };
}
