import { finding, type Finding } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { classifyFailure, type Inspection } from '@retinue/harnesses';
import { prepareLaunch, type Order } from '../launch/launch.js';
import { PlacedFiles } from '../sandbox/placed-files.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { cleanUp, LiveTool } from '../sessions/live-tool.js';
import { askByCommand, withoutServers } from './models.js';
import { modelFinding, signInFinding, skillFinding } from './tool-findings.js';

interface Inspected extends Inspection {
  /** The names that the agent's skills were given there, in order. */
  installed: string[];
}

async function askLiveTool(order: Order, deadline: number): Promise<Inspected> {
  const live = await LiveTool.start(order);
  const { driver, process, run } = live;
  let inspection: Inspection | undefined;
  try {
    const asked = driver.inspect?.() ?? driver.models!().then((models) => ({ models }));
    await settlesWithin(
      Promise.race([asked.then((answer) => (inspection = answer)), process.exited]),
      deadline - performance.now(),
    );
    if (!inspection && !process.hasExited) throw new Error('It did not answer in time.');
    if (inspection) return { ...inspection, installed: run.skills?.names ?? [] };
  } finally {
    await live.stop(300, true);
  }
  throw new Error(`It ended without answering. ${process.stderr}`.trim());
}

/** A tool that takes one turn a process would begin it at once, so it is only made ready to start. */
async function prepareOnly(order: Order): Promise<Inspected> {
  const placed = PlacedFiles.begin(order.directory.sandbox, order.processId);
  let sandbox: RunSandbox | undefined;
  try {
    sandbox = await order.directory.enclose(order);
    return { installed: (await prepareLaunch(order, placed, sandbox)).run.skills?.names ?? [] };
  } finally {
    await cleanUp(sandbox, placed);
  }
}

async function inspect(order: Order, deadline: number): Promise<Inspected> {
  const { protocol, modelList } = order.tool.descriptor;
  const listed = modelList && askByCommand(order, order.directory.sandbox, Math.max(1, deadline - performance.now()));
  const [inspected, models] = await Promise.all([
    protocol.isLongLived ? askLiveTool(order, deadline) : prepareOnly(order),
    // With no list the model is reported as unknown.
    listed?.catch(() => undefined),
  ]);
  return { ...inspected, models: models ?? inspected.models };
}

/**
 * The tool gets no MCP servers: they are checked apart, and some could not start twice at once. Nor does it get the
 * model, since a tool may list whatever model it was started with.
 */
export async function checkTool(order: Order, deadline: number): Promise<Finding[]> {
  const { tool, skills, model } = order;
  const { descriptor } = tool;
  const version = `Version ${tool.version ?? 'unknown'}`;
  try {
    const inspected = await inspect(
      { ...order, mcp: withoutServers(tool), model: '', thinkingLevel: '', serviceTier: '' },
      deadline,
    );
    const state = descriptor.protocol.isLongLived
      ? "starts with the agent's arguments and variables"
      : 'is installed. Only a run can start it';
    return [
      finding('tool', descriptor.label, 'ok', `${version} ${state}.`),
      signInFinding(inspected.isSignedIn, descriptor),
      modelFinding(model, inspected, descriptor),
      ...skills.map(({ name }, index) => skillFinding(name, inspected.installed[index]!, inspected)),
    ];
  } catch (error) {
    const { message } = error as Error;
    const isSignedOut = classifyFailure(message) === 'agent_error.provider_auth_or_access';
    return [
      finding('tool', descriptor.label, 'failed', message),
      ...(isSignedOut ? [signInFinding(false, descriptor)] : []),
    ];
  }
}
