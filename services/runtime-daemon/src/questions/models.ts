import { randomUUID } from 'node:crypto';
import type { Model } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { DRIVERS, launchArguments } from '@retinue/harnesses';
import { RUN_MARKER } from '@retinue/home';
import type { InstalledTool } from '../machine/machine.js';
import type { Sandbox } from '../machine/sandbox.js';
import { JsonLines } from '../runs/json-lines.js';
import { removeScratch, RunDirectory } from '../runs/run-directory.js';
import { ToolProcess } from '../runs/tool-process.js';

/** The server waits a little longer than this. */
const PATIENCE_MS = 8_000;

const inFlight = new Map<InstalledTool, Promise<Model[]>>();

/** Those who ask while the tool is being asked share its answer, so questions cannot pile up processes. */
export function listModels(tool: InstalledTool, sandbox: Sandbox): Promise<Model[]> {
  if (!inFlight.has(tool))
    inFlight.set(
      tool,
      askTool(tool, sandbox).finally(() => inFlight.delete(tool)),
    );
  return inFlight.get(tool)!;
}

async function askTool(tool: InstalledTool, sandbox: Sandbox): Promise<Model[]> {
  if (tool.problem) throw new Error(tool.problem.message);
  const { launcher } = tool.descriptor;
  const id = randomUUID();
  const directory = new RunDirectory(sandbox, '.questions', id);
  // With no servers, so that asking does not start the machine's own.
  const mcpFile = directory.writePrivate('mcp.json', '{"mcpServers":{}}');
  const spawnable = directory.confine(tool, launchArguments(launcher, { help: tool.help, mcpFile }), {
    ...tool.env,
    [RUN_MARKER]: id,
  });

  let models: Model[] | undefined;
  let heard!: () => void;
  const answered = new Promise<void>((resolve) => (heard = resolve));
  const lines = new JsonLines({ object: (line) => (models ??= read(line)) && heard(), dropped: () => undefined });
  const process = new ToolProcess(spawnable, id, (chunk) => lines.push(chunk));
  const read = DRIVERS[launcher.protocol].askForModels((message) => process.send(`${JSON.stringify(message)}\n`));

  await settlesWithin(Promise.race([answered, process.exited]), PATIENCE_MS);
  await process.stop(500);
  await removeScratch(sandbox, id);
  if (!models)
    throw new Error('the tool gave no list of models. Check that it runs, and is signed in, on that machine.');
  return models;
}
