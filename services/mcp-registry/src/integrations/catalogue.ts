import type { CatalogueService } from '@retinue/contracts';

/** Each entry is a vendor's own hosted MCP server. */
export const CATALOGUE: CatalogueService[] = [
  // GitHub registers no clients by itself, so OAuth there takes an app of your own.
  { id: 'github', label: 'GitHub', url: 'https://api.githubcopilot.com/mcp/', methods: ['token', 'oauth'] },
  { id: 'linear', label: 'Linear', url: 'https://mcp.linear.app/mcp', methods: ['oauth', 'token'] },
  { id: 'notion', label: 'Notion', url: 'https://mcp.notion.com/mcp', methods: ['oauth'] },
  { id: 'sentry', label: 'Sentry', url: 'https://mcp.sentry.dev/mcp', methods: ['oauth'] },
  { id: 'atlassian', label: 'Atlassian', url: 'https://mcp.atlassian.com/v1/mcp/authv2', methods: ['oauth'] },
];
