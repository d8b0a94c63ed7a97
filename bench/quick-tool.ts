/** The other end of `quick-tool.sh`. */
import { EventEmitter, once } from 'node:events';
import { chmodSync, copyFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Env, Stack, TestMachine } from '@retinue/testing';
import { now } from './report.js';

export const AGENT_SETTINGS = {
  instructions: 'Review carefully. '.repeat(100),
  custom_env: { API_KEY: 'a-secret-for-the-benchmark' },
  mcp_config: { mcpServers: { docs: { command: 'docs-mcp' } } },
};

/** Hears from the tools themselves when they started, and when their last process closed its socket. */
const tools = new EventEmitter<{ started: [at: number]; gone: [at: number] }>();
const listener = createServer((socket) => {
  socket.once('data', (line) => tools.emit('started', Number(line.toString()) * 1000));
  socket.on('close', () => tools.emit('gone', now())).on('error', () => undefined);
});

export const prompt = (action: string, count = 0, padding = 0): string =>
  `do ${action} ${(listener.address() as AddressInfo).port} ${count} ${padding}`;
export const next = async (event: 'started' | 'gone'): Promise<number> => (await once(tools, event))[0] as number;

/** Returns the tool's path. */
export async function installQuickTool(stack: Stack): Promise<string> {
  if (!listener.listening) await once(listener.listen(0, '127.0.0.1').unref(), 'listening');
  const tool = join(stack.standIns.directory, 'quick-tool.sh');
  copyFileSync('bench/quick-tool.sh', tool);
  chmodSync(tool, 0o755);
  return tool;
}

/** A daemon with that tool, whose runs may report to the listener. */
export async function startQuickMachine(stack: Stack, env: Env = {}): Promise<TestMachine> {
  const tool = await installQuickTool(stack);
  const RETINUE_DAEMON_ALLOW_HOSTS = `127.0.0.1:${(listener.address() as AddressInfo).port}`;
  return stack.startDaemon({ tool, env: { RETINUE_DAEMON_ALLOW_HOSTS, ...env } });
}
