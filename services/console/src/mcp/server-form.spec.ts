import fc from 'fast-check';
import { configOf, formOf } from './server-form.js';

it('takes a server through the form unchanged, with keys that the form has no field for', () => {
  const values = fc.dictionary(fc.stringMatching(/^[A-Z][A-Z_]*$/), fc.string(), { minKeys: 1 });
  const server = fc.oneof(
    fc.record(
      {
        type: fc.constant('stdio'),
        command: fc.string(),
        args: fc.array(fc.string(), { minLength: 1 }),
        env: values,
        timeout: fc.nat(),
      },
      { requiredKeys: ['type', 'command'] },
    ),
    fc.record(
      { type: fc.constant('http'), url: fc.string(), headers: values, timeout: fc.nat() },
      { requiredKeys: ['type', 'url'] },
    ),
  );
  fc.assert(
    fc.property(server, (config) => void expect(configOf(formOf(JSON.stringify(config)))).toEqual(config)),
    { seed: 1 },
  );
});

it.each([
  '{"mcpServers": {"a": {"command": "a"}}}',
  '{"type": "sse", "url": "https://example.com"}',
  '{"command": ["npx", "server"]}',
  '{"command": "a", "env": {"PORT": 3000}}',
  '{"url": "https://example.com", "env": {"A": "b"}}',
  '{"command": "a"} // a comment',
  '[]',
])('leaves %s to the JSON editor', (json) => {
  expect(formOf(json)).toBeUndefined();
});
