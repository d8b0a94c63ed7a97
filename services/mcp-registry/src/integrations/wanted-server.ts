import { RetinueError, type ConnectIntegration } from '@retinue/contracts';
import { readHttpUrl } from '@retinue/fetching';
import { CATALOGUE } from './catalogue.js';

/** `mcp.example.com` gives `example`. */
const nameFrom = ({ hostname }: URL): string =>
  /^(?:(?:mcp|api|www)\.)*([a-z][a-z\d-]{0,62})/.exec(hostname)?.[1] ?? 'integration';

function catalogued(id: string) {
  const entry = CATALOGUE.find((service) => service.id === id.toLowerCase());
  if (entry) return entry;
  throw RetinueError.invalid('service', `must be one of ${CATALOGUE.map((service) => service.id).join(', ')}`);
}

/** Works out which server a request to connect means. */
export function wantedServer({ service, url: given, name, transport }: ConnectIntegration) {
  if (!service === !given) throw RetinueError.invalid('service', 'or url must be given, and not both');
  const entry = service ? catalogued(service) : undefined;
  const url = readHttpUrl(entry?.url ?? given!, 'url');
  return {
    service: entry?.id ?? null,
    url,
    name: name ?? entry?.id ?? nameFrom(url),
    transport: transport ?? (/\/sse\/?$/.test(url.pathname) ? 'sse' : 'http'),
  };
}
