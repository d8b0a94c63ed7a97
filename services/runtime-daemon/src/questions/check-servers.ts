import { randomUUID } from 'node:crypto';
import { serverFinding, type Finding, type McpServers, type ToolListing } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { programPath } from '@retinue/home';
import { commandIn, type Order } from '../launch/launch.js';
import { PlacedFiles } from '../launch/placed-files.js';
import { RunDirectory } from '../launch/run-directory.js';
import { ToolHome } from '../launch/tool-home/tool-home.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { JsonLines } from '../sessions/json-lines.js';
import { cleanUp } from '../sessions/live-tool.js';
import { ToolProcess } from '../sessions/tool-process.js';
import { removeTree } from '../upkeep/trees.js';

/** What `mcp-probe.js` reads from its input. It prints a `ProbeLine` for each server. */
export interface ProbeOrder {
  servers: McpServers;
  /** Servers get all of the probe's environment, and not only the basic variables. */
  sharesEnv: boolean;
}

export type ProbeLine = { name: string; listing: ToolListing };

const SILENT = 'It did not list its tools in time. One that downloads itself may be quicker the next time.';

/** The probe stands where the tool would: in its sandbox, as its user and with its environment. */
export async function checkServers(order: Order, deadline: number): Promise<Finding[]> {
  const { tool, mcp } = order;
  const servers = mcp?.given ?? {};
  const names = Object.keys(servers);
  if (names.length === 0) return [];

  const listings = new Map<string, ToolListing>();
  let finish!: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const lines = new JsonLines({
    object(line) {
      const { name, listing } = line as ProbeLine;
      if (names.includes(name) && listings.set(name, listing).size === names.length) finish();
    },
    dropped: () => undefined,
  });

  const processId = randomUUID();
  // The tool starts at the same time, and a home is safe to prepare only while nothing runs in it.
  const directory = new RunDirectory(order.directory.sandbox, processId);
  let sandbox: RunSandbox | undefined;
  // Its note is how the next daemon finds these processes, if this one is killed.
  const placed = PlacedFiles.begin(directory.sandbox, processId);
  try {
    const own = { ...order, directory, processId };
    sandbox = await directory.enclose(own);
    new ToolHome(sandbox, { ...own, mcp: { given: servers, own: {} } }).furnish(placed);
    for (const { url } of Object.values(servers)) if (url) sandbox.expectToReach(url);
    const spawnable = await sandbox.confine(commandIn(sandbox, own, [process.execPath, programPath('mcp-probe')]));
    const probe = new ToolProcess(spawnable, processId, {
      stdout: (chunk) => lines.push(chunk),
      stderr: () => undefined,
    });
    probe.closeInput(JSON.stringify({ servers, sharesEnv: !tool.descriptor.keepsEnvFromServers } satisfies ProbeOrder));
    const inTime = await settlesWithin(Promise.race([finished, probe.exited]), deadline - performance.now());
    await probe.stop(300);
    const problem = inTime ? `The check of it broke off. ${probe.stderr}`.trim() : SILENT;
    return names.map((name) => serverFinding(name, listings.get(name) ?? { problem }));
  } finally {
    await cleanUp(sandbox, placed);
    await removeTree(directory.path);
  }
}
