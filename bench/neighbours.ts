/** What a token that is called in a loop, at ten times its rate, does to another person's reads. */
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { RATES, type RateKind } from '@retinue/contracts';
import type { Stack } from '@retinue/testing';
import { concurrently, percentile, printHeader, printRow, sample, timed } from './report.js';

const TIMES_ITS_RATE = 10;
const READS = 600;
const PAUSE_BETWEEN_READS_MS = 5;
const ISSUES = 200;
const DESCRIPTION = 'The total is wrong when a coupon is used twice. '.repeat(40);

interface Loop {
  kind: RateKind;
  method: string;
  path: string;
  body?: string;
}

const LOOPS: Record<string, Loop> = {
  'Listing issues': { kind: 'read', method: 'GET', path: 'issues?limit=20' },
  'Searching issues': { kind: 'search', method: 'GET', path: 'issues?search=coupon+refund' },
  'Filing issues': {
    kind: 'write',
    method: 'POST',
    path: 'issues',
    body: JSON.stringify({ title: 'Again', description: DESCRIPTION }),
  },
};

/**
 * Has a thread of its own, so that its replies do not hold up the timed reads in this one. It spends its burst first, says
 * so, and then keeps its pace whatever the answers are. Asked to stop, it reports the calls a second of each status.
 */
const LOOP_PROGRAM = `
  const { parentPort, workerData: { url, options, body, perSecond } } = require('node:worker_threads');
  const { request } = require('node:http');
  const send = () => new Promise((resolve) =>
    request(url, options, (reply) => reply.resume().on('end', () => resolve(reply.statusCode))).end(body));
  (async () => {
    while ((await Promise.all(Array.from({ length: 8 }, send))).every((status) => status !== 429));
    const [counts, start] = [{}, performance.now()];
    const seconds = () => (performance.now() - start) / 1000;
    let sent = 0;
    setInterval(() => {
      for (; sent < seconds() * perSecond; sent += 1) send().then((status) => (counts[status] = (counts[status] ?? 0) + 1));
    }, 1);
    parentPort.on('message', () =>
      parentPort.postMessage(Object.fromEntries(Object.entries(counts).map(([status, count]) => [status, count / seconds()]))));
    parentPort.postMessage('looping');
  })();`;

export async function benchNeighbours(stack: Stack): Promise<void> {
  const { api, workspaceId } = stack.owner;
  await concurrently(ISSUES, 8, () => api.createIssue({ title: 'A bug', description: DESCRIPTION }));
  const { id: issue_id } = await api.createIssue({ title: 'The one that is read' });

  /** Each series has a reader of its own, who stays within one burst. */
  async function timeReads(): Promise<number[]> {
    const reader = await stack.addPerson();
    return sample(READS, async () => {
      await delay(PAUSE_BETWEEN_READS_MS);
      return timed(() => reader.api.getIssue({ issue_id }));
    });
  }

  await timeReads();
  printHeader(
    'Beside a loop',
    'Answered a second',
    'Refused a second',
    'Usual p50 / p99 (ms)',
    'p50 / p99 (ms)',
    'p50 / usual',
  );
  for (const [name, { kind, method, path, body }] of Object.entries(LOOPS)) {
    const usual = await timeReads();
    const { token } = await stack.addPerson();
    const workerData = {
      url: `${stack.url}/api/v1/workspaces/${workspaceId}/${path}`,
      options: { method, headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' } },
      body,
      perSecond: TIMES_ITS_RATE * RATES[kind].person.perSecond,
    };
    const loop = new Worker(LOOP_PROGRAM, { eval: true, workerData });
    await once(loop, 'message');
    const beside = await timeReads();
    loop.postMessage('stop', []);
    const [{ 200: read = 0, 201: created = 0, 429: refused = 0, ...failed }] = (await once(loop, 'message')) as [
      Record<number, number>,
    ];
    await loop.terminate();
    if (Object.keys(failed).length > 0)
      throw new Error(`The loop was answered with ${Object.keys(failed).join(', ')}.`);
    const spread = (samples: number[]) => [0.5, 0.99].map((share) => percentile(samples, share).toFixed(1)).join(' / ');
    const slowdown = `${(percentile(beside, 0.5) / percentile(usual, 0.5)).toFixed(1)}×`;
    printRow(name, Math.round(read + created), Math.round(refused), spread(usual), spread(beside), slowdown);
  }
}
