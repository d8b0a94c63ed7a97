import { isIP } from 'node:net';
import { HOST_PATTERN, RetinueError } from '@retinue/contracts';
import { addressPolicy } from '@retinue/fetching';

const DOCUMENTATION_RANGES = ['192.0.2.0/24', '198.51.100.0/24', '203.0.113.0/24', '2001:db8::/32'];
const isPublicAddress = addressPolicy(DOCUMENTATION_RANGES);

/** These names are reserved for a machine itself, its link or its private network. */
const PRIVATE_NAME = /(^|\.)(localhost|localdomain|local|internal|home\.arpa)$/;

function objectionTo(entry: string): string | undefined {
  const url = `http://${HOST_PATTERN.exec(entry)![1]!.replace(/^\*\./, '')}`;
  if (!URL.canParse(url)) return `is ${entry}, which is neither a host name nor an IP address`;
  // The parser spells out short forms of an address, such as 127.1 and 0x7f000001.
  const host = new URL(url).hostname.replaceAll(/[[\]]/g, '');
  if (isIP(host) ? isPublicAddress(host) : !PRIVATE_NAME.test(host)) return undefined;
  return `is ${entry}, which is not a public host. Only a machine's owner can let runs reach it, with "retinue daemon start --allow-host ${entry}"`;
}

/** The sandbox judges each address when a run connects. This only tells people early of an entry that could never work. */
export function assertPublicHosts(entries: string[] = []): void {
  for (const [index, entry] of entries.entries()) {
    const objection = objectionTo(entry);
    if (objection) throw RetinueError.invalid(`allowed_hosts.${index}`, objection);
  }
}
