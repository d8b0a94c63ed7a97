/** What a service may need besides NATS and its own schema in Postgres. It is given nothing else. */
export type Need = 'redis' | 'secret-keys' | 'internet' | 'audit-key' | 'nats-seeds' | 'sign-in-settings';

/**
 * The services behind the gateway. Their database roles, secrets and backups follow from this list. So do their places
 * in the build, `retinue up`, Compose, Kubernetes and the alerts, which `npm run generate` writes.
 */
const NEEDS = {
  access: ['internet', 'nats-seeds', 'sign-in-settings'],
  'agent-config': ['internet', 'secret-keys'],
  'mcp-registry': ['internet', 'secret-keys'],
  'run-scheduler': ['redis', 'secret-keys'],
  collab: [],
  repos: [],
  notifier: ['redis', 'internet', 'secret-keys'],
  audit: ['audit-key'],
} as const satisfies Record<string, readonly Need[]>;

export type ServiceName = keyof typeof NEEDS;

export type ServiceThatNeeds<Wanted extends Need> = {
  [Name in ServiceName]: Wanted extends (typeof NEEDS)[Name][number] ? Name : never;
}[ServiceName];

export const SERVICES = Object.keys(NEEDS) as ServiceName[];

export const needs = (service: ServiceName, need: Need): boolean => (NEEDS[service] as readonly Need[]).includes(need);

export const servicesThatNeed = <Wanted extends Need>(need: Wanted) =>
  SERVICES.filter((service): service is ServiceThatNeeds<Wanted> => needs(service, need));

export const schemaOf = (service: ServiceName): string => service.replaceAll('-', '_');
