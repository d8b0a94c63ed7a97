import Sequencer from '@jest/test-sequencer';

/** Jest starts large files first until it has timings. These are small and long, and would leave one worker to finish alone. */
const LONGEST = [
  'tools/conformance',
  'chaos/short',
  'runs/recovery',
  'permissions/matrix',
  'sandbox/toolchains',
  'console/work',
  'console/accessibility',
];

function rankOf({ path }) {
  const rank = LONGEST.findIndex((name) => path.endsWith(`/test/${name}.spec.ts`));
  if (rank >= 0) return rank;
  // Those that need no stack are quick, and fill the gaps at the end.
  return LONGEST.length + (path.startsWith(`${process.cwd()}/test/`) ? 0 : 1);
}

export default class LongestFirst extends Sequencer {
  async sort(tests) {
    return (await super.sort(tests)).toSorted((a, b) => rankOf(a) - rankOf(b));
  }
}
