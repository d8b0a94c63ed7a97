import { readdirSync, readFileSync } from 'node:fs';

/** `quick` is what `npm test` runs, and `slow` is the rest. With no tier, both run. */
const { TIER } = process.env;

/** These folders and files need real tools, a browser or other programs, or spend their time starting and killing processes. */
const SLOW = [
  'agents/checks',
  'audit',
  'chaos',
  'collab/real-tools',
  'collab/recovery',
  'console',
  'daemon',
  'integration',
  'machines',
  'operations',
  'people/addresses',
  'people/provider',
  'runs/fallbacks',
  'runs/recovery',
  'sandbox/git',
  'sandbox/inspection',
  'sandbox/model-keys',
  'sandbox/resources',
  'sandbox/toolchains',
  'secrets/markers',
  'tools',
  'upgrade',
];

/** Each of these has a command of its own, such as `npm run test:deploy`. */
const APART = /^test\/(deploy|package|interop|chaos\/full)\//;

/** @param {string} file */
function isLeftOut(file) {
  if (APART.test(file)) return true;
  if (SLOW.some((name) => file.startsWith(`test/${name}/`) || file === `test/${name}.spec.ts`)) return TIER === 'quick';
  return TIER === 'slow' && !readFileSync(file, 'utf8').includes('/tiers.js');
}

const roots = ['libs', 'services', 'test'];
const specs = roots
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: 'utf8' }).map((file) => `${root}/${file}`))
  .filter((file) => file.endsWith('.spec.ts'));

export default {
  testEnvironment: 'node',
  roots,
  testMatch: ['**/*.spec.ts'],
  testPathIgnorePatterns: specs.filter(isLeftOut).map((file) => `<rootDir>/${file}`),
  testTimeout: 90_000,
  maxWorkers: 2,
  testSequencer: '<rootDir>/test/sequencer.mjs',
  // A global is slow to reach from Jest's sandbox, and signing NATS credentials reads this one millions of times.
  sandboxInjectedGlobals: ['Math'],
  // Jest's clean-up wraps Node's own objects anew for each file, which can overflow the stack in a later one.
  testEnvironmentOptions: { globalsCleanup: 'off' },
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '@swc/jest' },
  moduleNameMapper: {
    '^@retinue/([\\w-]+)$': '<rootDir>/libs/$1/src/index.ts',
    '^@retinue/([\\w-]+)/(.+)$': '<rootDir>/libs/$1/src/$2.ts',
    '^(\\.\\.?/.+)\\.js$': '$1',
  },
};
