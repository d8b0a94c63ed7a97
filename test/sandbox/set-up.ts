import { createServer } from 'node:http';
import { isRoot } from '@retinue/processes';
import { listenAs, listenOnLoopback, run } from '@retinue/testing';

/** Only root can be both. */
export const ACCOUNTS = isRoot() ? ['ordinary', 'root'] : ['ordinary'];

/**
 * A daemon with the stand-in tool, whose runs have the system's programs on their PATH.
 * @param prepare Is given the machine before its daemon starts.
 */
export async function startMachine(stack, { prepare = async (_machine) => undefined, ...options } = {}) {
  const machine = stack.addMachine(options);
  for (const name of 'curl getent chmod touch ln mv stat wc find'.split(' '))
    machine.installTool(name, `/usr/bin/${name}`);
  await prepare(machine);
  await machine.startDaemon();
  await machine.untilRuntimeIs('online', (options.owner ?? stack.owner).api);
  return machine;
}

/** Runs each command in one run of the agent. Returns what each printed, and the notices of its transcript. */
export async function inRun(api, agent, ...commands) {
  const task = await run(api, agent, ...commands.map((shell) => ({ shell })));
  if (task.status !== 'completed') throw new Error(`The run ended as ${task.failure_reason}: ${task.error}`);
  const notices = task.messages.flatMap(({ type, content }) => (type === 'error' ? [content] : []));
  return { ...task, printed: task.outputs.map((output) => output.trim()), notices };
}

/** A web server that answers with its host's name, and counts its visits. */
export async function webServer(host, port = 0) {
  const site = { host, port, visits: 0, url: '', stop: () => server.close().closeAllConnections() };
  const server = createServer((_, response) => response.end(`hello from ${host}`)).on(
    'connection',
    () => site.visits++,
  );
  site.port =
    host === 'localhost' ? Number(new URL(await listenOnLoopback(server)).port) : await listenAs(host, server, port);
  site.url = `http://${host}:${site.port}/`;
  return site;
}
