import { serverFinding, type Finding, type McpServers, type ToolListing } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { programPath } from '@retinue/home';
import type { Order } from '../launch/launch.js';
import { JsonLines } from '../processes/json-lines.js';
import { withOneOff } from '../sessions/one-off.js';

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

  return withOneOff(order.directory.sandbox, order, async ({ sandbox, furnish, start }) => {
    furnish({ given: servers, own: {} });
    for (const { url } of Object.values(servers)) if (url) sandbox.expectToReach(url);
    const probe = await start([process.execPath, programPath('mcp-probe')], {
      stdout: (chunk) => lines.push(chunk),
      stderr: () => undefined,
    });
    probe.closeInput(JSON.stringify({ servers, sharesEnv: !tool.descriptor.keepsEnvFromServers } satisfies ProbeOrder));
    const inTime = await settlesWithin(Promise.race([finished, probe.exited]), deadline - performance.now());
    await probe.stop(300);
    const problem = inTime ? `The check of it broke off. ${probe.stderr}`.trim() : SILENT;
    return names.map((name) => serverFinding(name, listings.get(name) ?? { problem }));
  });
}
