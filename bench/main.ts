/** Runs the built product with its defaults, each part on a fresh system. Name parts to run only those. The soak runs only if named. */
import { cpus } from 'node:os';
import { Stack } from '@retinue/testing';
import { benchAgentFiles } from './agent-files.js';
import { benchAgents } from './agents.js';
import { benchBroker } from './broker.js';
import { benchCli } from './cli.js';
import { benchCollab } from './collab.js';
import { benchConsole } from './console/console.js';
import { benchFallback } from './fallback.js';
import { benchFleet } from './fleet.js';
import { benchFollowUp } from './follow-up.js';
import { benchLoad } from './load.js';
import { benchNeighbours } from './neighbours.js';
import { benchOperations } from './operations.js';
import { benchRealTool } from './real-tool.js';
import { benchRuns } from './runs.js';
import { benchSandbox } from './sandbox.js';
import { benchSoak } from './soak.js';
import { benchSpawning } from './spawning.js';
import { benchStartUp } from './start-up.js';
import { benchEveryOperation } from './sweep/every-operation.js';
import { benchEveryPage } from './sweep/every-page.js';
import { LOOPBACK_FETCHES } from './sweep/fill.js';

const PARTS = {
  runs: benchRuns,
  sandbox: benchSandbox,
  spawning: benchSpawning,
  load: benchLoad,
  neighbours: benchNeighbours,
  fleet: benchFleet,
  'real-tool': benchRealTool,
  'follow-up': benchFollowUp,
  fallback: benchFallback,
  broker: benchBroker,
  cli: benchCli,
  agents: benchAgents,
  'agent-files': benchAgentFiles,
  collab: benchCollab,
  console: benchConsole,
  operations: benchOperations,
  'every-operation': benchEveryOperation,
  'every-page': benchEveryPage,
  'start-up': benchStartUp,
  soak: benchSoak,
};

/** What a part needs besides the defaults. */
const SETTINGS: Record<string, Record<string, string>> = {
  neighbours: { RETINUE_RATE_FACTOR: '1' },
  broker: LOOPBACK_FETCHES,
  'every-operation': LOOPBACK_FETCHES,
  'every-page': LOOPBACK_FETCHES,
  soak: { RETINUE_TRANSCRIPT_RETENTION: '1d' },
};

const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !(name in PARTS));
if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${Object.keys(PARTS).join(', ')}.`);

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const [name, part] of Object.entries(PARTS)) {
  if (wanted.length > 0 ? !wanted.includes(name) : name === 'soak') continue;
  const stack = await Stack.start({ env: SETTINGS[name] });
  try {
    await part(stack);
  } finally {
    await stack.stop();
  }
}
process.exit(0);
