import { RetinueError } from '@retinue/contracts/errors';
import fc from 'fast-check';
import { readMcpFile, readMcpServer, readMcpServers, transportOf } from './mcp.js';

const url = 'https://maps.example.com/mcp';
const STORED = {
  files: { type: 'stdio', command: 'npx', args: ['-y', 'files-mcp'], env: { KEY: '${KEY}' } },
  maps: { type: 'http', url, headers: { Authorization: 'Bearer ${TOKEN}' } },
};
const local = (KEY) => ({ command: 'npx', args: ['-y', 'files-mcp'], env: { KEY } });
const bearer = (token) => ({ Authorization: `Bearer ${token}` });
const vsCode = { files: local('${env:KEY}'), maps: { type: 'http', url, headers: bearer('${env:TOKEN}') } };
const json = (value) => JSON.stringify(value, null, 2);

const DIALECTS = {
  Claude: json({ mcpServers: STORED }),
  'a root map': json({ _comment: 'ours', $schema: 'x', ...STORED }),
  Cursor: json({ mcpServers: { ...vsCode, maps: { url, headers: bearer('${env:TOKEN}') } } }),
  'VS Code': json({ inputs: [], servers: vsCode }),
  'VS Code settings': json({ 'editor.tabSize': 2, mcp: { inputs: [], servers: vsCode } }),
  'flat VS Code settings': json({ 'mcp.servers': vsCode }),
  Copilot: json({
    mcpServers: {
      files: { type: 'local', ...local('${{ secrets.KEY }}') },
      maps: { type: 'streamable-http', url, headers: bearer('${TOKEN}') },
    },
  }),
  Gemini: json({
    mcp: { allowed: ['files'] },
    mcpServers: { files: local('${KEY}'), maps: { httpUrl: url, headers: bearer('${TOKEN}') } },
  }),
  OpenCode: `// ours
{ "command": { "ship": { "template": "x" } }, "mcp": {
  "files": { "type": "local", "command": ["npx", "-y", "files-mcp"], "environment": { "KEY": "{env:KEY}" } },
  /* remote */ "maps": { "type": "remote", "url": "${url}", "oauth": false,
    "headers": { "Authorization": "Bearer {env:TOKEN}" }, },
  "old": { "type": "local", "command": ["old"], "enabled": false },
} }`,
  Codex: `model = "any"
[mcp_servers.files]
command = "npx"
args = ["-y", "files-mcp"]
env_vars = ["KEY"]
[mcp_servers.maps]
url = "${url}"
bearer_token_env_var = "TOKEN"
[tui]
notifications = true`,
};
const one = (entry) => readMcpServer(entry, 'a', 'config');

describe('readMcpServers', () => {
  it.each(Object.entries(DIALECTS))('reads %s, however it was saved or pasted', (_, text) => {
    expect(readMcpServers(text, 'config')).toEqual(STORED);
    expect(readMcpServers(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'config')).toEqual(STORED);
    expect(readMcpServers(text.replaceAll('\n', '\r'), 'config')).toEqual(STORED);
    expect(readMcpServers(['```json', text, '```', ''].join('\n'), 'config')).toEqual(STORED);
  });

  it('reads a configuration with no servers', () => {
    expect(readMcpServers({ mcpServers: {} }, 'config')).toEqual({});
  });

  it("takes a bare url for SSE only in a file that is plainly Gemini's", () => {
    expect(readMcpServers({ mcpServers: { a: { url }, b: { httpUrl: url } } }, 'config')).toEqual({
      a: { type: 'sse', url },
      b: { type: 'http', url },
    });
  });

  it('keeps servers whose names are also keys of a dialect or of every object', () => {
    const text = '{"servers":{"command":"a"},"mcp":{"command":"b"},"__proto__":{"command":"c"}}';
    expect(Object.keys(readMcpServers(text, 'config'))).toEqual(['servers', 'mcp', '__proto__']);
  });

  it.each([
    [[], 'config must be an object'],
    ['[1]', 'config must be an object'],
    [7, 'config must be an object'],
    [' ', 'config must not be empty'],
    ['{"mcp": {"enabled": true}, "theme": "dark"}', 'config has no server that is switched on'],
    ['{"mcpServers": {"a": {"command": "a", "disabled": true}}}', 'config has no server that is switched on'],
    ['{"mcpServers": {"a": {"command": "a"},\n"a": {"command": "b"}}}', 'config sets one key twice: see line 2'],
    [{ command: 'hunter2' }, 'under "mcpServers"'],
    [{ mcpServer: { a: { command: 'hunter2' } } }, 'under "mcpServers"'],
    [{ mcpServers: [] }, 'config.mcpServers must be an object'],
    ['{\n"a": hunter2}', 'must be valid JSON: invalid symbol on line 2'],
    ['[mcp_servers.a]\nurl = hunter2', 'must be valid TOML: see line 2'],
    ['{\n\u00A0"a": 1}', 'line 2, which has a no-break space'],
    [{ a: { url, headers: { Key: 'Bearer\u00A0hunter2' } } }, 'without no-break spaces'],
    ['['.repeat(200_000), 'nested too deeply'],
    [{ ok: { url }, 'a b': { url } }, 'config."a b" must be named'],
    [{ ok: { url }, a: { comand: 'hunter2' } }, 'config.a needs a "command" or a "url"'],
    [{ servers: { a: { url } }, mcpServers: { a: { url } } }, 'config.a is defined twice'],
    [{ a: { url: 'https://<hunter2>/mcp' } }, 'config.a.url must be an http or https URL'],
    [{ a: { url, type: 'hunter2' } }, 'config.a.type must be'],
    [{ a: { url, headers: { 'Key: hunter2': '' } } }, 'config.a.headers has an invalid name'],
    [{ a: { url, headers: { Key: 'hunter2\r\nX: y' } } }, '"Key" on one line'],
    [{ a: { url, bearer_token_env_var: 'hunter2-x' } }, 'must name an environment variable'],
    [{ a: { command: 'x', env: { K: '${input:hunter2}' } } }, 'config.a.env.K uses ${input:…}'],
    [{ a: { command: 'x', cwd: '${workspaceFolder}/hunter2' } }, 'config.a.cwd uses ${workspaceFolder}'],
    [{ a: { command: '${CLAUDE_PLUGIN_ROOT}/x' } }, 'config.a.command uses ${CLAUDE_PLUGIN_ROOT}'],
    [{ a: { command: 'x', args: ['hunter2\0'] } }, 'must not hold a NUL'],
  ])('refuses bad configuration %# by its place, without its values', (config, message) => {
    expect(() => readMcpServers(config, 'config')).toThrow(message);
    expect(() => readMcpServers(config, 'config')).not.toThrow('hunter2');
  });

  it('either refuses an entry or stores what it would store again unchanged', () => {
    const word = fc.constantFrom('x', url, 'sse', 'local', '$A', '{env:A}', '${A:-}', '${input:a}', 'a b', '');
    const value = fc.oneof(word, word, fc.array(word), fc.dictionary(word, word), fc.jsonValue({ maxDepth: 2 }));
    const key = fc.constantFrom(...'command url httpUrl type args env env_vars headers cwd extra'.split(' '));
    let accepted = 0;
    fc.assert(
      fc.property(fc.dictionary(key, value, { maxKeys: 3 }), (entry) => {
        const { servers, skipped } = readMcpFile({ mcpServers: { a: entry } }, 'config');
        expect(Object.keys(servers).length + skipped.length).toBe(1);
        expect(readMcpServers({ mcpServers: servers }, 'config')).toEqual(servers);
        accepted += 1 - skipped.length;
      }),
      { seed: 1, numRuns: 1500 },
    );
    expect(accepted).toBeGreaterThan(30);
  });

  it('answers a file that is cut short with a user error', () => {
    for (let end = 0; end < DIALECTS.OpenCode.length; end++)
      expect(() => readMcpServers(DIALECTS.OpenCode.slice(0, end), 'config')).toThrow(RetinueError);
  });
});

describe('readMcpServer', () => {
  it.each([
    ['${A:-}', '${A:-}'],
    ['--key=$API_KEY', '--key=$API_KEY'],
    ['${env:A:-b}', '${A:-b}'],
    ['${userHome}${/}notes', '${HOME}/notes'],
    ['pa$SWORD', 'pa$SWORD'],
    ['$2a$10$ABC', '$2a$10$ABC'],
    [8080, '8080'],
  ])('stores the argument %j as %j', (written, stored) => {
    expect(one({ command: 'x', args: [written] }).args).toEqual([stored]);
  });

  it("leaves a shell script's variables to the shell", () => {
    const script = 'N=1; exec tool $N';
    expect(one({ command: 'bash', args: ['-lc', script] }).args).toEqual(['-lc', script]);
    expect(one({ command: ['/bin/sh', '-c', script] }).args).toEqual(['-c', script]);
  });

  it('splits a command line, but not a path with spaces', () => {
    expect(one({ command: 'npx -y a' })).toMatchObject({ command: 'npx', args: ['-y', 'a'] });
    expect(one({ command: '/opt/My Tool/run' })).toMatchObject({ command: '/opt/My Tool/run', args: [] });
  });

  it.each(['${BASE}/mcp', '${BASE:-http://a.example}/mcp', 'https://${HOST}:${PORT}/mcp'])('takes %s', (template) => {
    expect(one({ url: template }).url).toBe(template);
  });

  it("keeps other keys, and merges Codex's headers", () => {
    const entry = { url, timeout: '5', http_headers: { A: '1' }, env_http_headers: { B: 'VAR' } };
    expect(one(entry)).toEqual({ type: 'http', url, timeout: 5, headers: { A: '1', B: '${VAR}' } });
  });

  it('picks from a whole file the only server, or the named one', () => {
    expect(one({ mcpServers: { 'Any Name': STORED.maps } })).toEqual(STORED.maps);
    expect(readMcpServer(DIALECTS.Codex, 'files', 'config')).toEqual(STORED.files);
    expect(() => one(DIALECTS.Codex)).toThrow('it holds "files", "maps"');
    expect(() => readMcpServer(DIALECTS.OpenCode, 'old', 'config')).toThrow('config.old is switched off');
    expect(() => one({ args: [] })).toThrow('config needs a "command" or a "url"');
  });
});

describe('readMcpFile', () => {
  it('skips what cannot be saved and keeps the rest', () => {
    const config = { mcpServers: { ...STORED, off: { url, disabled: true }, bad: { url: 'nope' } } };
    expect(readMcpFile(config, 'config')).toEqual({
      servers: STORED,
      skipped: [
        { name: 'off', reason: '"off" is switched off in the file' },
        { name: 'bad', reason: 'bad.url must be an http or https URL' },
      ],
    });
  });
});

it.each([
  [{ type: 'local' }, 'stdio'],
  [{ type: 'Streamable-HTTP' }, 'http'],
  [{ type: 'remote' }, 'http'],
  [{ type: 'SSE' }, 'sse'],
  [{ type: 'WS' }, 'ws'],
  [{ type: 3, command: ['x'], url }, 'stdio'],
  [{ url }, 'http'],
])('the transport of %j is %s', (server, transport) => {
  expect(transportOf(server)).toBe(transport);
});
