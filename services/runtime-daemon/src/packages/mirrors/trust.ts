/** Which certificate authorities the daemon trusts for a mirror, and which a run does. */
import { join } from 'node:path';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { words } from '@retinue/harnesses';
import type { Provision } from '../../provisions/provision.js';
import { SettingsFiles } from '../../toolchains/settings-files.js';

/** Where Debian, Fedora, SUSE, and macOS and Alpine keep the machine's roots. */
const SYSTEM_BUNDLES = words(`/etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem
  /etc/ssl/cert.pem`);

const BUNDLE_VARIABLES =
  words(`SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO NIX_SSL_CERT_FILE PIP_CERT
  CARGO_HTTP_CAINFO`);

/** A file may hold a key too, which is left behind. */
export const certificatesIn = (texts: string[]): string[] => [
  ...new Set(
    texts.flatMap((text) => text.match(/-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----/g) ?? []),
  ),
];

let roots: string[] | undefined;

function machineRoots(): string[] {
  const files = new SettingsFiles('/', {});
  roots ??= certificatesIn([
    SYSTEM_BUNDLES.map((path) => files.text(path)).find(Boolean) ?? rootCertificates.join('\n'),
  ]);
  return roots;
}

let upstream: { key: string; context: SecureContext } | undefined;

/** Parsing every root takes tens of milliseconds, so the last result is kept. */
export function trustInMirrors(added: string[]): SecureContext {
  const key = added.join('');
  if (upstream?.key !== key) upstream = { key, context: createSecureContext({ ca: [...machineRoots(), ...added] }) };
  return upstream.context;
}

/** Node adds a file to its own roots, and parses it at every start. The others take a file in place of theirs. */
export function trustInRun(home: string, added: string[]): Pick<Provision, 'homeFiles' | 'env'> {
  const [extra, all] = ['.certificates/added.pem', '.certificates/all.pem'];
  return {
    homeFiles: {
      [extra]: `${added.join('\n')}\n`,
      [all]: `${[...new Set([...machineRoots(), ...added])].join('\n')}\n`,
    },
    env: {
      ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, join(home, all)])),
      NODE_EXTRA_CA_CERTS: join(home, extra),
      DENO_CERT: join(home, extra),
    },
  };
}
