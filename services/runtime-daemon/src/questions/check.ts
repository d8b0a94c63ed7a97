import { finding, fitted, type CheckOrder, type Finding } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { Masker } from '@retinue/secrets';
import { RunDirectory } from '../launch/run-directory.js';
import { inheritedNames, serversFor } from '../launch/servers.js';
import type { CachedSkill } from '../launch/skill-cache.js';
import { obstacleTo, orderOf, variablesOf } from '../runs/order.js';
import type { RunContext } from '../runs/run-context.js';
import { secretsOfRun } from '../runs/run-secrets.js';
import { removeTree } from '../system/trees.js';
import { secretsOfTool } from '../tool-home/credentials.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';
import { checkServers } from './check-servers.js';
import { checkTool } from './check-tool.js';

/** Checks take no slot, so this is what keeps them from piling up processes. */
const MAX_AT_ONCE = 4;
let active = 0;

async function fetchSkills(setup: CheckOrder, { skills }: RunContext): Promise<CachedSkill[] | Finding> {
  const failed = (why: string) => finding('skill', '', 'failed', `The agent's skills could not be fetched: ${why}`);
  const fetched = skills.fetch(setup).catch(({ message }: Error) => failed(message));
  return (await settlesWithin(fetched, setup.timeout_ms / 2)) ? fetched : failed('they did not arrive in time.');
}

/** Does what a run would, up to the prompt. When this resolves, its processes and its directory are gone. */
export async function check(setup: CheckOrder, tool: InstalledTool, context: RunContext): Promise<Finding[]> {
  const obstacle = obstacleTo(tool, setup);
  if (obstacle) return [fitted(finding('tool', tool.descriptor.label, 'failed', obstacle.message))];
  if (active >= MAX_AT_ONCE) throw new Error(`it is making ${MAX_AT_ONCE} checks already. Try again in a moment.`);

  const deadline = performance.now() + setup.timeout_ms;
  const { sandbox } = context.machine;
  const variables = variablesOf(setup, context);
  const { mcp, notices } = serversFor(setup, tool, sandbox, variables);
  const masker = new Masker([...secretsOfRun(setup, mcp, tool.env), ...secretsOfTool(tool, sandbox)]);
  const directory = new RunDirectory(sandbox, setup.task_id).make();
  const refusals = new Set<string>();
  const notice = (text: string): void => void refusals.add(text);
  active += 1;
  try {
    const order = orderOf(setup, { tool, directory, variables, mcp, skills: [], sessionId: null, prompt: '', notice });
    const ofTool = fetchSkills(setup, context).then(async (skills) =>
      Array.isArray(skills)
        ? checkTool({ ...order, skills }, deadline)
        : [...(await checkTool(order, deadline)), skills],
    );
    const ofServers = checkServers(order, deadline);
    // If one throws, the other still has to end before the directory goes.
    await Promise.allSettled([ofTool, ofServers]);
    const leftOut = notices.map((text) => finding('mcp_server', '', 'failed', text));
    const inherited = inheritedNames(setup, { mcp, notices }, tool, sandbox).map((name) =>
      finding(
        'mcp_server',
        name,
        'unknown',
        "It is inherited from this machine's own configuration, and was not tried.",
      ),
    );
    // A tool's own telemetry is refused too, so this alone fails nothing.
    const refused = [...refusals].map((text) => finding('tool', 'Sandbox', 'unknown', text));
    return [...(await ofTool), ...leftOut, ...(await ofServers), ...inherited, ...refused].map((found) =>
      fitted(found, (text) => masker.mask(text)),
    );
  } finally {
    active -= 1;
    await removeTree(directory.path);
  }
}
