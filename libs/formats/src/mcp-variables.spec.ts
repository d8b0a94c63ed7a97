import { withVariablesFilled } from './mcp-variables.js';

const variables = { KEY: 'a$&b', EMPTY: '' };

it.each([
  ['--key=$KEY', '--key=a$&b', []],
  ['Bearer ${KEY}', 'Bearer a$&b', []],
  ['${EMPTY:-eu} ${REGION:-us} <${EMPTY}>', 'eu us <>', []],
  ['postgres://app:$UPER9@db/app', 'postgres://app:$UPER9@db/app', []],
  ['pa$KEY', 'pa$KEY', []],
  ['${MISSING} ${constructor}', '${MISSING} ${constructor}', ['MISSING', 'constructor']],
])('gives a run %j as %j', (stored, given, unset) => {
  const holding = (value) => ({ args: [value], env: { A: value }, headers: { B: value } });
  expect(withVariablesFilled(holding(stored), variables)).toEqual({ server: holding(given), unset });
});

it("leaves a script's variables to its shell, and gives it those", () => {
  const server = { command: 'bash', args: ['-lc', 'exec tool $KEY ${KEY} $1'] };
  expect(withVariablesFilled(server, variables).server).toEqual({ ...server, env: { KEY: 'a$&b' } });
});
