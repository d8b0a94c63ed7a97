/** The console in headless Chromium, drawn without a GPU, in a large workspace. */
import { statSync } from 'node:fs';
import { run, until, type Stack } from '@retinue/testing';
import { ConsoleBrowser } from '@retinue/testing/browser';
import type { Page } from 'playwright-core';
import { percentile, printHeader, printRow, sample, timed } from '../report.js';

const AGENTS = 10_000;
const MESSAGES = 50_000;
const TASKS = 100_000;
const LOADS = 5;
const PIXELS_PER_FRAME = 60;
const FRAMES = 600;

export const probe = <Result>(page: Page, method: string, ...args: unknown[]) =>
  page.evaluate<Result>(`probe.${method}(...${JSON.stringify(args)})`);
const median = (samples: number[]): string => percentile(samples, 0.5).toFixed(0);

/** The gzipped size of the scripts that the page had asked for by this time. */
export async function scriptBytes(page: Page, time: number): Promise<number> {
  const urls = await page.evaluate<string[]>(
    `performance.getEntriesByType('resource').filter(({ startTime }) => startTime < ${time}).map(({ name }) => name)`,
  );
  return [...new Set(urls)]
    .filter((url) => url.endsWith('.js'))
    .reduce((sum, url) => sum + statSync(`dist/console${new URL(url).pathname}.gz`).size, 0);
}

/** The transcript and the earlier tasks are written straight into the database, as playing them would take an hour. */
async function fill(stack: Stack) {
  const { api } = stack.owner;
  const machine = await stack.startDaemon();
  const agent = await stack.addAgent(machine, { name: 'First agent', instructions: 'Read the diff.' });
  let made = 1;
  await Promise.all(
    Array.from({ length: 16 }, async () => {
      while ((made += 1) < AGENTS)
        await stack.addAgent(machine, { name: `Agent ${made}`, description: 'Reviews pull requests' });
    }),
  );
  await stack.addAgent(machine, { name: 'Last agent' });
  await api.createSkill({ name: 'checklist' });
  const issue = await api.createIssue({ title: 'The total is wrong', description: 'By **one** cent.' });

  const [short, long] = [await run(api, agent, { say: 'A short answer' }), await run(api, agent)];
  await stack.sql(
    `INSERT INTO run_scheduler.messages (task_id, seq, body) SELECT $1, seq, CASE seq % 5
       WHEN 0 THEN json_build_object('type', 'text', 'content', E'Step **' || seq || E'** is done:\\n\\n- read \`total.ts\`\\n- ran the tests')
       WHEN 1 THEN json_build_object('type', 'tool_use', 'tool', 'Read', 'call_id', seq::text, 'input', json_build_object('path', 'src/total.ts'))
       WHEN 3 THEN json_build_object('type', 'tool_use', 'tool', 'Bash', 'call_id', seq::text, 'input', json_build_object('command', 'npm test'))
       ELSE json_build_object('type', 'tool_result', 'call_id', (seq - 1)::text, 'output', repeat('A line of output. ', 20)) END
     FROM generate_series(1, ${MESSAGES}) seq`,
    [long.id],
  );
  await stack.sql(`UPDATE run_scheduler.tasks SET message_count = ${MESSAGES} WHERE id = $1`, [long.id]);
  await stack.sql(
    `INSERT INTO run_scheduler.tasks (id, position, workspace_id, agent_id, conversation_id, originator_id, origin_kind, audience, prompt, priority, status, max_attempts, usage, created_at, completed_at)
     SELECT gen_random_uuid(), -n, workspace_id, agent_id, gen_random_uuid(), originator_id, origin_kind, audience, 'An earlier task', priority, status, 1, usage, now() - n * interval '5 minutes', now()
     FROM run_scheduler.tasks, generate_series(1, ${TASKS}) n WHERE id = $1`,
    [short.id],
  );
  await stack.sql('ANALYZE');
  await until(
    'the audit log to catch up',
    async () => (await stack.sql('SELECT FROM agent_config.outbox LIMIT 1')).length === 0,
  );
  return { agent, issue, short, long };
}

export async function benchConsole(stack: Stack): Promise<void> {
  const { agent, issue, short, long } = await fill(stack);
  const browser = await ConsoleBrowser.start(stack);
  async function open(path: string): Promise<Page> {
    await browser.closePages();
    const page = await browser.open(stack.owner, 'about:blank');
    await page.addInitScript({ path: 'bench/console/probe.js' });
    await page.goto(path, { waitUntil: 'commit' });
    return page;
  }

  try {
    printHeader('Console, first load with an empty cache', 'Script, gzipped (KB)', 'Shown after, p50 (ms)');
    const entrances = {
      Overview: ['', 'An earlier task'],
      Agents: ['agents', 'First agent'],
      'New agent': [`agents/new?runtime=${agent.runtime_id}`, 'Create agent'],
      'An issue': [`issues/${issue.identifier}`, 'one cent'],
      'A run': [`runs/${short.id}`, 'Completed'],
    } as const;
    for (const [name, [path, text]] of Object.entries(entrances)) {
      let bytes = 0;
      const times = await sample(LOADS, async () => {
        const page = await open(path);
        const time = await probe<number>(page, 'shown', text);
        bytes = await scriptBytes(page, time);
        return time;
      });
      printRow(name, (bytes / 1_000).toFixed(0), median(times));
    }

    printHeader('Console, click to painted page, p50 (ms)', 'First visit', 'Again');
    const tour = {
      Issues: ['nav a[href$="/issues"]', 'The total is wrong'],
      'An issue': ['main a.row', 'one cent'],
      Agents: ['nav a[href$="/agents"]', 'Agent 2'],
      'An agent': ['main a.row', 'An earlier task'],
      'Its settings': ['main a[href$="/settings"]', 'Preview of a new chat'],
      Runs: ['nav[aria-label^=Main] a[href$="/runs"]', 'An earlier task'],
      'A run': [`main a[href$="${short.id}"]`, 'Receipt'],
      Runtimes: ['nav a[href$="/runtimes"]', 'Online'],
      Overview: ['nav a[href$="/main/"]', 'Failures'],
    } as const;
    const visits = Object.entries(tour).map(([name, step]) => ({ name, step, rounds: [[], []] as number[][] }));
    for (let load = 0; load < LOADS; load += 1) {
      const page = await open('skills');
      await probe(page, 'shown', 'checklist');
      await until("the other pages' code", () =>
        page.evaluate(`performance.getEntriesByType('resource').some(({ name }) => name.includes('/assets/tokens-'))`),
      );
      for (const round of [0, 1])
        for (const { step, rounds } of visits) rounds[round]!.push(await probe<number>(page, 'follow', ...step));
    }
    for (const { name, rounds } of visits) printRow(name, ...rounds.map(median));

    printHeader(`Console, scrolling ${PIXELS_PER_FRAME} px a frame (ms)`, 'To reach the end', 'Frame p50', 'Frame p99');
    const lists = {
      '10,000 agents': ['agents', 'Last agent'],
      '50,000 messages': [`runs/${long.id}`, `Step ${MESSAGES} is`],
    } as const;
    for (const [name, [path, lastText]] of Object.entries(lists)) {
      const page = await open(path);
      const toEnd = await probe<number>(page, 'reachEnd', lastText);
      const gaps = await probe<number[]>(page, 'scroll', PIXELS_PER_FRAME, FRAMES);
      printRow(name, toEnd.toFixed(0), percentile(gaps, 0.5).toFixed(1), percentile(gaps, 0.99).toFixed(1));
    }

    const { api } = stack.owner;
    printHeader('What the console asks for, REST', 'p50 (ms)');
    printRow(
      'Search 10,000 agents for the last',
      median(await sample(20, () => timed(() => api.listAgents({ search: 'last' })))),
    );
    printRow(
      'Chart 30 days, which hold 8,600 of 100,000 tasks',
      median(await sample(20, () => timed(() => api.getRunStatistics()))),
    );
  } finally {
    await browser.stop();
  }
}
