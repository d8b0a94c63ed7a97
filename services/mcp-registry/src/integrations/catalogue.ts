import type { CatalogueService } from '@retinue/contracts';

interface Vendor extends CatalogueService {
  /** These are enough for the everyday tools, where the server offers far more. */
  scopes?: string[];
  /** Gives the `Authorization` header for a token that is not sent as a bearer's. */
  authorization?: (token: string) => string | undefined;
}

/** Each entry is a vendor's own hosted MCP server. */
export const CATALOGUE: Vendor[] = [
  {
    id: 'github',
    label: 'GitHub',
    url: 'https://api.githubcopilot.com/mcp/',
    methods: ['token', 'oauth'],
    note: 'OAuth takes an app of your own, since GitHub registers no clients.',
    scopes: ['repo', 'read:org'],
  },
  { id: 'linear', label: 'Linear', url: 'https://mcp.linear.app/mcp', methods: ['oauth', 'token'] },
  { id: 'notion', label: 'Notion', url: 'https://mcp.notion.com/mcp', methods: ['oauth'] },
  {
    id: 'sentry',
    label: 'Sentry',
    url: 'https://mcp.sentry.dev/mcp',
    methods: ['oauth', 'token'],
    authorization: (token) => `Sentry-Bearer ${token}`,
  },
  {
    id: 'atlassian',
    label: 'Atlassian',
    url: 'https://mcp.atlassian.com/v1/mcp/authv2',
    methods: ['oauth', 'token'],
    note:
      "Your Atlassian admin must allow this server's domain for OAuth, or API tokens. " +
      "Give a personal token as EMAIL:TOKEN, and a service account's key as it is.",
    scopes: [
      'read:me',
      'read:account',
      'read:jira-work',
      'write:jira-work',
      'search:confluence',
      'read:confluence-user',
      'read:space:confluence',
      'read:hierarchical-content:confluence',
      'read:page:confluence',
      'write:page:confluence',
      'read:comment:confluence',
      'write:comment:confluence',
    ],
    authorization: (token) => (/^[^:]+@[^:]+:./.test(token) ? `Basic ${btoa(token)}` : undefined),
  },
];

/** A vendor is known by its origin, so that it is treated alike when it is connected by URL. */
export const vendorAt = (url: string | URL): Vendor | undefined =>
  CATALOGUE.find((vendor) => vendor.url.startsWith(`${new URL(url).origin}/`));
