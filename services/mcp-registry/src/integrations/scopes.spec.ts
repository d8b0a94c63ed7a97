import { headersOf } from './connection.js';
import { leastScopes } from './scopes.js';

const [GITHUB, ATLASSIAN, SENTRY] = [
  'https://api.githubcopilot.com/mcp/x/issues',
  'https://mcp.atlassian.com/v2/mcp',
  'https://mcp.sentry.dev/mcp',
];
const OTHER = 'https://mcp.example.com/mcp';
const AT_GITHUB = ['repo', 'delete_repo', 'read:org', 'write:packages', 'gist', 'workflow', 'codespace'];

it.each([
  [GITHUB, { supported: AT_GITHUB }, 'repo read:org'],
  [GITHUB, { challenged: AT_GITHUB }, 'repo read:org'],
  [
    ATLASSIAN,
    { supported: ['read:jira-work', 'write:component:compass'], issued: ['offline_access'] },
    'read:jira-work offline_access',
  ],
  [ATLASSIAN, { supported: ['read:jira:new', 'delete:jira:new'] }, 'read:jira:new'],
  [OTHER, { supported: ['read', 'write', 'admin', 'files.delete', 'badminton'] }, 'read write badminton'],
  [OTHER, { supported: ['read', 'write'], challenged: ['read'] }, 'read'],
  [OTHER, { issued: ['openid', 'offline_access'] }, undefined],
])('asks %s, which offers %j, for %j', (url, offered, scope) => {
  expect(leastScopes(new URL(url), offered)).toBe(scope);
});

it.each([
  [SENTRY, 'sntryu_1', 'Sentry-Bearer sntryu_1'],
  [SENTRY, 'Sentry-Bearer sntryu_1', 'Sentry-Bearer sntryu_1'],
  [ATLASSIAN, 'a@example.com:secret', 'Basic YUBleGFtcGxlLmNvbTpzZWNyZXQ='],
  [ATLASSIAN, 'service-key', 'Bearer service-key'],
  ['https://mcp.sentry.dev.example.com/mcp', 'a@example.com:secret', 'Bearer a@example.com:secret'],
])('sends %s the token %j as %j', (url, token, authorization) => {
  expect(headersOf({ url, token })).toEqual({ authorization });
});
