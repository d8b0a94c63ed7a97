import { withSetVariables } from './mcp-variables.js';

const isSet = (name) => name === 'KEY';

it.each([
  ['--key=$KEY', '--key=${KEY}'],
  ['Bearer $KEY', 'Bearer ${KEY}'],
  ['postgres://app:$UPER9@db/app', 'postgres://app:$UPER9@db/app'],
  ['pa$KEY', 'pa$KEY'],
])('gives a run %j as %j', (stored, given) => {
  const holding = (value) => ({ args: [value], env: { A: value }, headers: { B: value } });
  expect(withSetVariables(holding(stored), isSet)).toEqual(holding(given));
});

it("leaves a script's variables to its shell", () => {
  const server = { command: 'bash', args: ['-lc', 'exec tool $KEY'] };
  expect(withSetVariables(server, isSet)).toEqual(server);
});
