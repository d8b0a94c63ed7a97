import { randomUUID } from 'node:crypto';
import { uplinkSubject } from '@retinue/contracts';
import { simulateMachine, until } from '@retinue/testing';
import { browser, button, dialog, field, fromMenu, link, region, save, sees, stack, submit } from './set-up.js';

const ALLOWED = {
  paths: ['/data:rw'],
  hosts: ['db.lan:5432'],
  pushes: ['release/*'],
  visible_credentials: ['Claude sign-in'],
};

/** A workspace of its own, with an agent on a machine that reports no sandbox yet. */
async function newWorkspace(fields) {
  const owner = await stack.addOutsider();
  const machine = await simulateMachine(stack, { claude: [] }, owner);
  const runtime = machine.runtimes.claude;
  const agent = await owner.api.createAgent({ name: randomUUID(), runtime_id: runtime.id, ...fields });
  return { owner, api: owner.api, machine, runtime, agent };
}

it("says what an agent can reach, as its runtime's sandbox and the workspace change", async () => {
  const { owner, api, machine, agent } = await newWorkspace({ allowed_hosts: ['docs.example.com'] });
  const page = await browser.open(owner, `agents/${agent.id}`);
  const reach = region(page, 'What it can reach');
  await sees(reach, 'holds no sandbox guarantee');
  await sees(reach, 'its private network included');

  await machine.reportSandbox({
    ...ALLOWED,
    guarantees: ['files', 'network', 'git', 'model_keys'],
    transparent_network: false,
  });
  for (const text of [
    'The public internet',
    'follow proxy settings',
    'use up the machine’s memory',
    ...Object.values(ALLOWED).flat(),
  ])
    await sees(reach, text);
  expect(await reach.innerText()).not.toMatch(/no sandbox guarantee|docs\.example\.com/);

  const spare = (await simulateMachine(stack, { codex: [] }, owner)).runtimes.codex;
  await api.updateAgent({ agent_id: agent.id, fallback_runtimes: [{ runtime_id: spare.id }] });
  await sees(reach, `may reach more: ${spare.name}`);

  await link(page, 'Settings').first().click();
  await field(page, 'Network of agents').selectOption('restricted');
  await save(page);
  await page.goBack();
  await sees(reach, 'The workspace requires a restricted network');
  await sees(reach, 'docs.example.com');
});

it("edits an agent's network, and shows why a private host is refused", async () => {
  const { owner, api, agent } = await newWorkspace();
  const page = await browser.open(owner, `agents/${agent.id}`);
  await link(page, 'Edit network').click();
  await page.getByRole('radio', { name: /^Restricted/ }).check();
  await sees(page, 'this runtime cannot do that');
  await field(page, 'Allowed hosts').fill('example.com\nlocalhost:3000');
  await button(page, 'Save').click();
  await sees(page, /item 2\W* is localhost:3000.*retinue daemon start --allow-host/i);

  await field(page, 'Allowed hosts').fill('Example.com, *.example.org\n');
  await save(page);
  expect(await api.getAgent({ agent_id: agent.id })).toMatchObject({
    network: 'restricted',
    allowed_hosts: ['example.com', '*.example.org'],
  });
});

it("shows a runtime's guarantees, and what sharing it gives away", async () => {
  const { owner, api, machine, runtime } = await newWorkspace();
  await api.addRepository({ url: 'https://example.com/shop.git' });
  const page = await browser.open(owner, 'runtimes');
  await sees(page, 'No sandbox');
  await fromMenu(page, runtime.name, 'Share with the workspace');
  await sees(dialog(page).getByRole('alert'), 'holds no sandbox guarantee');
  await button(page, 'Cancel').click();

  await machine.reportSandbox({ guarantees: ['files', 'toolchains', 'git', 'resources'] });
  await sees(page, 'Lacks: Model keys, Network');
  await machine.reportSandbox(ALLOWED);
  await sees(page, 'Holds: Files, Toolchains, Model keys, Network, Git, Limits');
  await fromMenu(page, runtime.name, 'Share with the workspace');
  for (const text of ['your model key', 'example.com/shop', ...Object.values(ALLOWED).flat()])
    await sees(dialog(page), text);
  expect(await dialog(page).getByRole('alert').count()).toBe(0);
  await submit(page, 'Share with the workspace');
  await sees(page, /^Shared$/);
});

it('shows why a restricted run waits, what it could reach, and the limit that ended it', async () => {
  const policy = { network: 'restricted', allowed_hosts: ['docs.example.com'] };
  const { owner, api, machine, runtime, agent } = await newWorkspace(policy);
  const { id: task_id } = await api.runAgent({ agent_id: agent.id, prompt: 'Go.' });
  const page = await browser.open(owner, `runs/${task_id}`);
  await sees(page, 'its network must be restricted');

  await machine.reportSandbox();
  await until('the dispatch', () => machine.dispatches.length > 0);
  const sandbox = { ...policy, machine_paths: ['/data:rw'], memory_mb: 2_048, max_processes: 4_096 };
  const records = [
    { started: { work_dir: '/work', isolation: 'bubblewrap', sandbox } },
    { ended: { status: 'failed', failure_reason: 'memory_limit' } },
  ];
  (await stack.nats()).publish(
    uplinkSubject(runtime.machine_id, 'report'),
    JSON.stringify({ task_id, offset: 0, records }),
  );
  await sees(page, 'more memory than its machine gives one run');
  expect(await region(page, 'What it could reach').getByRole('definition').allInnerTexts()).toEqual([
    'Restricted',
    'docs.example.com',
    '/data:rw',
    '2,048 MiB',
    '4,096',
  ]);
});
