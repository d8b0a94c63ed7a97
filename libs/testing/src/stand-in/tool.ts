/** Speaks Claude Code's stream JSON and does what its prompt says, faults included. It is built into one file. */
import { spawn, spawnSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { JOURNAL_VARIABLE, type JournalEntry, type Step } from './steps.js';

const args = process.argv.slice(2);
if (args[0] === '--version' || args[0] === '--help') {
  console.log('2.1.0 (stand-in)');
  process.exit(0);
}

const valueOf = (flag: string): string | undefined => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
const fileAt = (flag: string): string | null => (args.includes(flag) ? readFileSync(valueOf(flag)!, 'utf8') : null);
const write = (bytes: string | Buffer) => new Promise((resolve) => process.stdout.write(bytes, resolve));
const print = (line: object) => write(`${JSON.stringify(line)}\n`);
const block = (type: string, content: object) => print({ type, message: { id: randomUUID(), content: [content] } });
const say = (text: string) => block('assistant', { type: 'text', text });

function journal(event: JournalEntry['event']): void {
  const entry = { event, task_id: process.env.RETINUE_TASK_ID, agent_id: process.env.RETINUE_AGENT_ID };
  appendFileSync(process.env[JOURNAL_VARIABLE]!, `${JSON.stringify(entry)}\n`);
}

async function call(name: string, input: object, run?: () => string): Promise<void> {
  const id = randomUUID();
  await block('assistant', { type: 'tool_use', id, name, input });
  if (run) await block('user', { type: 'tool_result', tool_use_id: id, content: run() });
}

let hasHistory = args.includes('--resume');
let hasGivenResult = false;
async function giveResult(fields: object): Promise<void> {
  hasGivenResult = true;
  journal('end');
  await print({
    type: 'result',
    subtype: 'success',
    is_error: false,
    usage: { input_tokens: 10, output_tokens: 2 },
    ...fields,
  });
}

async function perform(step: Step, prompt: string): Promise<unknown> {
  if ('say' in step) return say(step.say);
  if ('stream' in step) {
    for (const text of step.stream)
      await print({ type: 'stream_event', event: { type: 'content_block_delta', delta: { text } } });
  } else if ('call' in step) {
    await call(step.call, step.input ?? {}, step.output === undefined ? undefined : () => step.output!);
  } else if ('shell' in step) {
    await call('Bash', { command: step.shell }, () =>
      spawnSync('/bin/sh', ['-c', `exec 2>&1; ${step.shell}`]).stdout.toString(),
    );
  } else if ('show' in step) {
    const given = {
      env: process.env,
      args,
      prompt,
      instructions: fileAt('--append-system-prompt-file'),
      mcp: fileAt('--mcp-config'),
    };
    await call('Show', {}, () => JSON.stringify(given[step.show]));
  } else if ('digest' in step) {
    const given = { prompt, instructions: fileAt('--append-system-prompt-file'), variable: process.env[step.digest] };
    const digests = Object.entries(given).map(([name, text]) => [
      name,
      createHash('sha256')
        .update(text ?? '')
        .digest('hex'),
    ]);
    await call('Digest', {}, () => JSON.stringify(Object.fromEntries(digests)));
  } else if ('leak' in step) {
    const value = process.env[step.leak]!;
    await perform({ stream: [...`in pieces: ${value}.`] }, prompt);
    await call('Leak', { [value]: [value] });
    process.stderr.write(`on stderr: ${value}`, () => process.exit(1));
    await perform({ hang: true }, prompt);
  } else if ('raw' in step) {
    for (const bytes of [
      Buffer.from(step.raw, step.encoding),
      (step.fill ?? '').repeat(step.times ?? 0),
      step.after ?? '',
    ])
      await write(bytes);
  } else if ('gate' in step) {
    while (!existsSync(step.gate)) await Promise.all([delay(20), step.chatter && say('.')]);
  } else if ('helper' in step) {
    const script = `process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); process.send('up');`;
    const helper = spawn(process.execPath, ['-e', script, step.helper], {
      stdio: ['ignore', 1, 2, 'ipc'],
      detached: step.detached,
    });
    await once(helper, 'message');
  } else if ('spend' in step) {
    await print({
      type: 'assistant',
      message: { id: randomUUID(), model: 'stand-in', usage: { input_tokens: step.spend } },
    });
  } else if ('onModel' in step) {
    if (valueOf('--model') === step.onModel) for (const inner of step.steps) await perform(inner, prompt);
  } else if ('onResume' in step) {
    if (hasHistory) for (const inner of step.onResume) await perform(inner, prompt);
  } else if ('stderr' in step) process.stderr.write(step.stderr);
  else if ('touch' in step) writeFileSync(step.touch, '');
  else if ('ignoreSigterm' in step) process.on('SIGTERM', () => undefined);
  else if ('result' in step) await giveResult(step);
  else if ('exit' in step) process.exit(step.exit);
  else await new Promise(() => setInterval(() => undefined, 1_000));
  return undefined;
}

/** The steps are the prompt's last line, as a recap may come before them. */
const stepsIn = (prompt: string): Step[] => JSON.parse(/(?:^|\n)(\[\{".*\}\])$/.exec(prompt)?.[1] ?? '[]') as Step[];

const session_id = valueOf('--resume') ?? randomUUID();
journal('start');
for await (const line of createInterface({ input: process.stdin })) {
  const { request_id, message } = JSON.parse(line) as { request_id?: string; message: { content: [{ text: string }] } };
  if (request_id) {
    const models = [{ value: 'stand-in', displayName: 'Stand-in' }];
    await print({ type: 'control_response', response: { request_id, response: { models } } });
    break;
  }
  const prompt = message.content[0].text;
  const steps = stepsIn(prompt);
  hasGivenResult = false;
  await print({ type: 'system', subtype: 'init', session_id, model: valueOf('--model') ?? 'stand-in' });
  for (const step of steps) if (!('stay' in step)) await perform(step, prompt);
  if (!hasGivenResult) await giveResult({ result: 'done' });
  hasHistory = true;
  if (!process.env.STAND_IN_STAYS && !steps.some((step) => 'stay' in step)) break;
}
process.exit(0);
