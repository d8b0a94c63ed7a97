import { randomUUID } from 'node:crypto';
import type { Model } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { withUsableLevels } from '@retinue/harnesses';
import { RunDirectory } from '../launch/run-directory.js';
import type { ToolProcess } from '../processes/tool-process.js';
import { NO_AGENT } from '../sandbox/policy.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { LiveTool } from '../sessions/live-tool.js';
import { withOneOff, type OneOffOrder } from '../sessions/one-off.js';
import { removeTree } from '../system/trees.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';

/** The server waits a little longer than this. */
const PATIENCE_MS = 20_000;
const MAX_MODELS = 2_000;
const MAX_LIST_BYTES = 1024 * 1024;

const inFlight = new Map<InstalledTool, Promise<Model[]>>();

const fitsTheApi = ({ id, label, thinking_levels, service_tiers }: Model): boolean =>
  id !== '' &&
  [id, label].every((text) => text.length <= 200) &&
  [...thinking_levels, ...service_tiers].every((text) => text.length <= 50);

/** Those who ask while the tool is being asked share its answer, so questions cannot pile up processes. */
export async function listModels(tool: InstalledTool, sandbox: Sandbox): Promise<Model[]> {
  if (tool.problem) throw new Error(tool.problem.message);
  if (!inFlight.has(tool)) {
    const asker = { tool, variables: {}, policy: sandbox.policyFor(NO_AGENT), serving: { notice: () => undefined } };
    const asked = tool.descriptor.modelList ? askByCommand(asker, sandbox) : askByProtocol(asker, sandbox);
    inFlight.set(
      tool,
      asked.finally(() => inFlight.delete(tool)),
    );
  }
  return withUsableLevels(await inFlight.get(tool)!, tool.descriptor)
    .filter(fitsTheApi)
    .slice(0, MAX_MODELS);
}

/** The tool's own words are left out, as nothing masks them here. */
const noList = ({ descriptor: { signIn } }: InstalledTool, { breach }: ToolProcess): Error =>
  new Error(
    breach?.message ??
      `the tool gave no list of models. Check that it runs on that machine, and is signed in${signIn ? ` ("${signIn}")` : ''}.`,
  );

/** So that asking a tool does not start the machine's own servers. */
export const withoutServers = ({ descriptor }: InstalledTool) =>
  descriptor.managedMcp ? { given: {}, own: {} } : null;

export async function askByCommand(asker: OneOffOrder, machine: Sandbox, timeoutMs = PATIENCE_MS): Promise<Model[]> {
  const { tool } = asker;
  const { args, read } = tool.descriptor.modelList!;
  return withOneOff(machine, asker, async ({ furnish, start }) => {
    furnish(withoutServers(tool));
    const printed: Buffer[] = [];
    let bytes = 0;
    const lister = await start([tool.path, ...tool.fixedArgs, ...args], {
      stdout(chunk) {
        bytes += chunk.length;
        if (bytes <= MAX_LIST_BYTES) printed.push(chunk);
      },
      stderr: () => undefined,
    });
    lister.closeInput();
    const inTime = await settlesWithin(lister.exited, timeoutMs);
    await lister.stop(0);
    if (!inTime || (await lister.exited).code !== 0 || bytes > MAX_LIST_BYTES) throw noList(tool, lister);
    return read(Buffer.concat(printed).toString().trimEnd());
  });
}

async function askByProtocol(asker: OneOffOrder, sandbox: Sandbox): Promise<Model[]> {
  const { tool } = asker;
  const processId = randomUUID();
  const directory = new RunDirectory(sandbox, processId);
  const live = await LiveTool.start({
    ...asker,
    processId,
    directory,
    instructions: '',
    prompt: '',
    sessionId: null,
    model: '',
    thinkingLevel: '',
    serviceTier: '',
    skills: [],
    hiddenSkills: [],
    customArgs: [],
    mcp: withoutServers(tool),
  });
  let models: Model[] | undefined;
  const asked = live.driver.models?.().then((list) => (models = list));
  await settlesWithin(Promise.race([asked, live.process.exited]), PATIENCE_MS);
  await live.stop(500, true);
  await removeTree(directory.path);
  if (!models) throw noList(tool, live.process);
  return models;
}
