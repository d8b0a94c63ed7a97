/** The daemon's hops with no product logic: spawn in a namespace, and pass each line on. No masking and no spool. */
import { createInterface } from 'node:readline';
import { findProgram } from '@retinue/system-packages';
import { execa, type ResultPromise } from 'execa';
import { nats, on, send } from './link.js';

const bwrap = findProgram('bwrap')!;
const sandbox = '--dev-bind / / --unshare-pid --proc /proc --die-with-parent --new-session'.split(' ');
const tools = new Map<string, ResultPromise>();

on('run', async ({ id, text: prompt }) => {
  const tool = execa(bwrap.path, [...sandbox, process.env.TOOL!], {
    input: `${prompt}\n`,
    env: bwrap.env,
    buffer: false,
    reject: false,
  });
  tools.set(id, tool);
  for await (const line of createInterface({ input: tool.stdout })) {
    const text = (JSON.parse(line) as { event?: { delta: { text: string } } }).event?.delta.text;
    if (text) send('output', { id, text });
  }
  await tool;
  tools.delete(id);
  send('ended', { id, text: '' });
});
on('kill', ({ id }) => tools.get(id)?.kill('SIGKILL'));

await nats.flush();
console.log('ready');
