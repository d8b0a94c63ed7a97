/** What the sandbox costs: each figure is taken inside it, and on a daemon with `--isolation none`, in turn. */
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { ended, listenAs, run, type Env, type Stack } from '@retinue/testing';
import { AGENT_SETTINGS, next, prompt, startQuickMachine } from './quick-tool.js';
import { now, percentile, printHeader, printRow, sample } from './report.js';

const STARTS = 100;
const PIECES = 300;
const DOWNLOAD_MB = 512;
const MEGABYTE = Buffer.alloc(1_000_000);

const unisolated = (stack: Stack): Env => ({
  RETINUE_DAEMON_ISOLATION: 'none',
  // Another user cannot reach into the daemon's home.
  RETINUE_WORKSPACES_ROOT: join(stack.standIns.directory, 'work'),
});

/** A host that streams the time as a model streams a reply, and serves a large file. */
const host = createServer(({ url }, response) => {
  if (url === '/file') return void Readable.from(Array.from({ length: DOWNLOAD_MB }, () => MEGABYTE)).pipe(response);
  let left = PIECES;
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const timer = setInterval(() => {
    response.write(`data: ${now()}\n\n`);
    if ((left -= 1) === 0) response.end(() => clearInterval(timer));
  }, 10);
});

const READ_REPLY = `delays = []; http.request(process.env.ANTHROPIC_BASE_URL + '/v1/messages',
  { method: 'POST', headers: { 'x-api-key': process.env.ANTHROPIC_API_KEY } }, (reply) => reply
  .on('data', (piece) => delays.push(performance.timeOrigin + performance.now() - parseFloat(String(piece).slice(6))))
  .on('end', () => console.log(JSON.stringify(delays)))).end()`;

function printPair(name: string, [inside, outside]: number[][], digits = 1): void {
  const figures = [inside!, outside!].flatMap((samples) => [0.5, 0.99].map((share) => percentile(samples, share)));
  printRow(name, inside!.length, ...figures.map((figure) => figure.toFixed(digits)));
}

async function benchStart(stack: Stack): Promise<void> {
  const { api } = stack.owner;
  const [inside, outside] = [await startQuickMachine(stack), await startQuickMachine(stack, unisolated(stack))];
  const assign = async (assignee_id: string): Promise<number> => {
    const sentAt = now();
    const [startedAt, { trigger_outcomes }] = await Promise.all([
      next('started'),
      api.createIssue({ title: prompt('exit'), assignee_type: 'agent', assignee_id }),
    ]);
    await ended(api, { id: trigger_outcomes[0]!.task_id! });
    return startedAt - sentAt;
  };
  const plain = await stack.addAgent(outside, AGENT_SETTINGS);
  for (const network of ['internet', 'restricted'] as const) {
    const agent = await stack.addAgent(inside, { ...AGENT_SETTINGS, network });
    const base: number[] = [];
    const samples = await sample(STARTS, async () => (base.push(await assign(plain.id)), assign(agent.id)));
    printPair(`Assignment to tool started, ${network} (ms)`, [samples, base.slice(-STARTS)]);
  }
}

async function benchTraffic(stack: Stack): Promise<void> {
  const url = `http://public.test:${await listenAs('public.test', host)}`;
  const env = { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'a-key-for-the-benchmark' };
  const machines = [
    await stack.startDaemon({ env }),
    await stack.startDaemon({ env: { ...env, ...unisolated(stack) } }),
  ];
  const agents = await Promise.all(machines.map((machine) => stack.addAgent(machine)));
  const onBoth = async (shell: string, times: number, read: (printed: string) => number[]): Promise<number[][]> => {
    const samples: number[][] = [[], []];
    for (let round = 0; round < times; round += 1)
      for (const [index, agent] of agents.entries())
        samples[index]!.push(...read((await run(stack.owner.api, agent, { shell })).outputs[0]!));
    return samples;
  };
  printPair('A piece of a model reply to the tool (ms)', await onBoth(`node -e "${READ_REPLY}"`, 2, JSON.parse), 2);
  for (const [way, flag] of Object.entries({
    "through the daemon's proxy": '',
    'ignoring the proxy': "--noproxy '*'",
  })) {
    const download = `/usr/bin/curl -sSf ${flag} -o /dev/null -w '%{speed_download}' ${url}/file`;
    printPair(`Download ${way} (MB/s)`, await onBoth(download, 5, (speed) => [Number(speed) / 1e6]), 0);
  }
  host.close();
}

export async function benchSandbox(stack: Stack): Promise<void> {
  printHeader('Sandbox', 'Samples', 'p50', 'p99', 'No isolation p50', 'p99');
  await benchStart(stack);
  await benchTraffic(stack);
}
