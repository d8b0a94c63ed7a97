import { LINK_PROTOCOL, OLDEST_LINK_PROTOCOL, VERSION } from '@retinue/contracts';

/** Says why a daemon that speaks this protocol cannot be served, and what to upgrade. */
export function refusalOfProtocol(protocol: unknown): string | undefined {
  const server = `the server, Retinue ${VERSION}, which speaks link protocols ${OLDEST_LINK_PROTOCOL} to ${LINK_PROTOCOL}`;
  if (typeof protocol !== 'number' || protocol < OLDEST_LINK_PROTOCOL)
    return `This daemon is too old for ${server}. Upgrade Retinue on this machine, and start the daemon again.`;
  if (protocol > LINK_PROTOCOL)
    return `This daemon is too new for ${server}. Upgrade the server, or install its version on this machine.`;
  return undefined;
}
