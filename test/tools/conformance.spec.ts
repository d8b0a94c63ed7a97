import { chosenRigs, STAND_IN_VERSION } from '@retinue/harnesses/rigs/index';
import { sharedStack } from '@retinue/testing';
import { CASES } from './cases.js';
import { SERVER_CASES } from './server-cases.js';
import { setUp } from './set-up.js';
import { SPECIAL_CASES } from './special-cases.js';
import { TURN_CASES } from './turn-cases.js';

/** The slowest tool takes a quarter of a minute to start, and some cases start it three times. */
const PATIENCE_MS = 240_000;

const IS_FOUND = {
  name: 'is found, at the version that the docs name',
  run({ tool, rig, machine }) {
    const { version, problem } = machine.runtime.metadata;
    expect({ version, problem }).toEqual({ version: rig.source.standIn ? STAND_IN_VERSION : tool.testedVersion });
  },
};
const ALL_CASES = [IS_FOUND, ...CASES, ...SERVER_CASES, ...TURN_CASES, ...SPECIAL_CASES];

const rigs = chosenRigs(process.env.TOOLS);
const standIns = rigs.filter(({ source }) => source.standIn);
const applies = ({ needs = () => true }, { tool }) => needs(tool);

let stack;

beforeAll(async () => {
  stack = await sharedStack();
});
afterAll(async () => {
  await stack?.stop();
  const ruledOut = rigs.flatMap((rig) =>
    CASES.filter((testCase) => !applies(testCase, rig)).map(({ name }) => `  ${rig.tool.label}: ${name}\n`),
  );
  if (process.env.TOOLS && ruledOut.length > 0) process.stderr.write(`Not applicable:\n${ruledOut.join('')}`);
});

for (const rig of rigs.filter(({ source }) => !source.standIn))
  describe(`${rig.tool.label}`, () => {
    let context;
    beforeAll(async () => {
      context = await setUp(stack, rig);
    }, PATIENCE_MS);
    afterAll(() => context?.stop());

    it.each(ALL_CASES.filter((testCase) => applies(testCase, rig)).map((testCase) => [testCase.name, testCase]))(
      '%s',
      (_, testCase) => {
        expect.hasAssertions();
        return testCase.run(context);
      },
      PATIENCE_MS,
    );
  });

// These are light and mostly wait, so they take each case together.
if (standIns.length > 0)
  describe('Stand-ins', () => {
    let contexts = [];
    beforeAll(async () => {
      contexts = await Promise.all(standIns.map((rig) => setUp(stack, rig)));
    }, PATIENCE_MS);
    afterAll(() => Promise.all(contexts.map((context) => context.stop())));

    const rows = ALL_CASES.map((testCase) => {
      const ids = standIns.filter((rig) => applies(testCase, rig)).map(({ tool }) => tool.id);
      return [testCase.name, ids.join(', '), testCase];
    });
    it.each(rows.filter(([, ids]) => ids))(
      '%s (%s)',
      async (_, __, testCase) => {
        expect.hasAssertions();
        const chosen = contexts.filter((context) => applies(testCase, context));
        const results = await Promise.allSettled(chosen.map(async (context) => testCase.run(context)));
        const failures = results.flatMap(({ reason }, index) =>
          reason ? [`${chosen[index].tool.label}: ${reason.stack}`] : [],
        );
        if (failures.length > 0) throw new Error(failures.join('\n\n'));
      },
      PATIENCE_MS,
    );
  });
