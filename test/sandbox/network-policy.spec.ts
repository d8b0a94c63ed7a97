import { randomUUID } from 'node:crypto';
import { uplinkSubject } from '@retinue/contracts';
import { ended, refusal, sharedStack, simulateMachine, until } from '@retinue/testing';

const OPEN = { network: 'internet', allowed_hosts: [] };
const RESTRICTED = { network: 'restricted', allowed_hosts: ['example.com'] };
const EVERYONE = { permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] };

let stack;

beforeAll(async () => (stack = await sharedStack()));
afterAll(() => stack?.stop());

/** A workspace of its own, with a machine that reports no sandbox yet. */
async function newWorkspace() {
  const owner = await stack.addOutsider();
  const { api } = owner;
  const machine = await simulateMachine(stack, { claude: [] }, owner);
  const runtime = machine.runtimes.claude;
  const addAgent = async (fields, by = api) =>
    (await by.createAgent({ name: randomUUID(), runtime_id: runtime.id, ...fields })).id;
  return {
    owner,
    api,
    machine,
    runtime,
    addAgent,
    start: (agent_id, by = api) => by.runAgent({ agent_id, prompt: 'Go.' }),
    waits: ({ id }) =>
      until('the wait', async () => (await api.getTask({ task_id: id })).wait_reason === 'sandbox_missing'),
  };
}

const dispatchOf = ({ dispatches }, { id }) =>
  until('the dispatch', () => dispatches.find(({ task_id }) => task_id === id));

async function report({ machine_id }, { id }, ...records) {
  const payload = JSON.stringify({ task_id: id, offset: 0, records });
  (await stack.nats()).publish(uplinkSubject(machine_id, 'report'), payload);
}

describe("an agent's network", () => {
  it('is open at first, and goes into copies, imports and revisions', async () => {
    const { api, runtime, addAgent } = await newWorkspace();
    const agent_id = await addAgent();
    expect(await api.getAgent({ agent_id })).toMatchObject(OPEN);

    const allowed_hosts = [' Example.COM', 'example.com'];
    expect(await api.updateAgent({ agent_id, network: 'restricted', allowed_hosts })).toMatchObject(RESTRICTED);
    expect(await api.copyAgent({ agent_id })).toMatchObject(RESTRICTED);
    const content = JSON.stringify(await api.getAgent({ agent_id }));
    const imported = await api.importAgent({ content, name: 'Imported', runtime_id: runtime.id });
    expect(imported.agent).toMatchObject(RESTRICTED);
    expect((await api.diffRevisions({ agent_id, revision: 1 })).changes.map(({ field }) => field)).toEqual([
      'network',
      'allowed_hosts',
    ]);
    expect(await api.rollBackAgent({ agent_id, revision: 1 })).toMatchObject(OPEN);
  });

  it('lists public hosts only', async () => {
    const { api, addAgent } = await newWorkspace();
    const agent_id = await addAgent();
    const save = (...allowed_hosts) => api.updateAgent({ agent_id, allowed_hosts });
    const names = ['localhost:3000', '*.localhost', 'metadata.google.internal', 'printer.local'];
    const ipv4 = ['0.0.0.0', '127.1', '0x7f000001', '10.1.2.3', '192.168.0.1:80', '100.64.0.1', '169.254.169.254'];
    const ipv6 = ['[::1]', '[fd00::1]', '[::ffff:10.0.0.1]'];
    for (const host of [...names, ...ipv4, ...ipv6])
      await expect(save('example.com', host)).rejects.toMatchObject({
        errors: [{ field: 'allowed_hosts.1', message: expect.stringContaining(`daemon start --allow-host ${host}`) }],
      });
    for (const host of ['https://example.com', '*', 'example.com:0', '999.1.1.1', '[:::]'])
      expect(await refusal(save(host))).toMatch(/^allowed_hosts/);
    expect(await refusal(addAgent({ allowed_hosts: ['localhost'] }))).toBe('allowed_hosts.0');
    expect(await refusal(api.copyAgent({ agent_id, allowed_hosts: ['localhost'] }))).toBe('allowed_hosts.0');
    expect(await refusal(save(...Array.from({ length: 201 }, (_, index) => `h${index}.example`)))).toBe(
      'allowed_hosts',
    );
    expect(await refusal(save('198.51.100.7:8443', '[2001:db8::1]', '*.example.com', 'local.example'))).toBe(
      'accepted',
    );
  });

  it('is set on the command line, as is what its workspace requires', async () => {
    const { owner, api, addAgent } = await newWorkspace();
    const computer = stack.addMachine({ owner });
    const id = await addAgent();
    const update = async (...flags) => (await computer.cli(['agent', 'update', id, ...flags])).json();
    expect(
      await update('--network', 'restricted', '--allow-host', 'a.example, b.example', '--allow-host', 'c.example'),
    ).toMatchObject({ network: 'restricted', allowed_hosts: ['a.example', 'b.example', 'c.example'] });
    expect(await update('--allow-host', '')).toMatchObject({ network: 'restricted', allowed_hosts: [] });

    expect((await computer.cli(['workspace', 'update', '--network', 'restricted'])).json().network).toBe('restricted');
    const records = async () => (await api.listAudit({ action: 'workspace.updated' })).items;
    const [record] = await until('the audit record', async () => (await records()).length > 0 && records());
    expect(record.details).toEqual({ fields: ['network'], network: 'restricted' });
  });
});

describe("a run's policy", () => {
  it('is the narrowest that the agent, the workspace and the machine ask for', async () => {
    const { api, machine, addAgent, start } = await newWorkspace();
    const policyOf = async (agent_id) => (await dispatchOf(machine, await start(agent_id))).sandbox;
    await machine.reportSandbox();
    const agent_id = await addAgent({ allowed_hosts: ['example.com'] });
    expect(await policyOf(agent_id)).toEqual(OPEN);
    expect(await policyOf(await addAgent(RESTRICTED))).toEqual(RESTRICTED);

    await api.updateWorkspace({ network: 'restricted' });
    expect(await policyOf(agent_id)).toEqual(RESTRICTED);
    await api.updateWorkspace({ network: 'internet' });
    expect(await policyOf(agent_id)).toEqual(OPEN);
    await machine.reportSandbox({ network: 'restricted' });
    expect(await policyOf(agent_id)).toEqual(RESTRICTED);
  });

  it("says whether the agent and the run are the machine's owner's, which on a cloud runtime they never are", async () => {
    const { owner, api, machine, runtime, addAgent, start } = await newWorkspace();
    const guest = await stack.addPerson('member', owner);
    await api.setRuntimeVisibility({ runtime_id: runtime.id, visibility: 'public' });
    const [own, theirs] = [await addAgent(EVERYONE), await addAgent(EVERYONE, guest.api)];
    for (const [agent_id, person, machine_owners] of [
      [own, owner, { agent: true, run: true }],
      [own, guest, { agent: true, run: false }],
      [theirs, owner, { agent: false, run: true }],
      [theirs, guest, { agent: false, run: false }],
    ]) {
      const dispatch = await dispatchOf(machine, await start(agent_id, person.api));
      expect(dispatch).toMatchObject({ originator_id: person.id, machine_owners });
    }

    await stack.sql("UPDATE run_scheduler.runtimes SET runtime_mode = 'cloud' WHERE id = $1", [runtime.id]);
    expect((await dispatchOf(machine, await start(own))).machine_owners).toEqual({ agent: false, run: false });
  });

  it("is in the receipt, where the daemon's account replaces it", async () => {
    const { owner, api, machine, runtime, addAgent, start } = await newWorkspace();
    await machine.reportSandbox();
    const task = await start(await addAgent(RESTRICTED));
    await dispatchOf(machine, task);
    expect((await api.getTask({ task_id: task.id })).receipt.sandbox).toEqual(RESTRICTED);

    const sandbox = { ...RESTRICTED, machine_paths: ['/data:rw'], memory_mb: 512 };
    const started = { work_dir: '/work', isolation: 'bubblewrap', sandbox };
    await report(runtime, task, { started }, { ended: { status: 'completed' } });
    expect((await ended(api, task)).receipt.sandbox).toEqual(sandbox);
    const { stdout } = await stack.addMachine({ owner }).cli(['task', 'get', task.id, '--output', 'table']);
    expect(stdout).toMatch(/^sandbox\.machine_paths +\["\/data:rw"\]$/m);
  });

  it('holds for the Builder and for checks', async () => {
    const { owner, api, machine, runtime, addAgent, waits } = await newWorkspace();
    await api.updateWorkspace({ network: 'restricted' });
    const agent_id = await addAgent({ allowed_hosts: ['example.com'] });
    const checks = () => machine.questions.filter(({ about }) => about === 'check');
    const { id: draft_id } = await api.createDraft({ runtime_id: runtime.id });
    const turn = { id: (await api.askBuilder({ draft_id, content: 'A reviewer.' })).task_id };
    await waits(turn);
    expect((await api.checkAgent({ agent_id })).runtimes[0].findings).toMatchObject([
      { verdict: 'failed', detail: expect.stringContaining('must be restricted') },
    ]);
    expect([...checks(), ...machine.dispatches]).toEqual([]);

    await machine.reportSandbox();
    await api.checkAgent({ agent_id });
    const asOwner = { originator_id: owner.id, machine_owners: { agent: true, run: true } };
    expect(checks()).toMatchObject([{ check: { sandbox: RESTRICTED, ...asOwner } }]);
    expect(await dispatchOf(machine, turn)).toMatchObject({ sandbox: { network: 'restricted' }, ...asOwner });
  });

  it.each(['memory_limit', 'process_limit', 'disk_limit'])('has limits, and %s is not retried', async (reason) => {
    const { api, machine, runtime, addAgent, start } = await newWorkspace();
    const task = await start(await addAgent());
    await dispatchOf(machine, task);
    await report(runtime, task, { ended: { status: 'failed', failure_reason: reason } });
    await ended(api, task);
    expect((await api.listTasks({})).items).toMatchObject([{ id: task.id, failure_reason: reason }]);
  });
});

describe('a restricted task on a runtime that cannot restrict it', () => {
  it('waits while others go ahead, and starts once the runtime can', async () => {
    const { machine, addAgent, start, waits } = await newWorkspace();
    const task = await start(await addAgent(RESTRICTED));
    const open = await addAgent();
    await machine.reportSandbox({ guarantees: ['files', 'git'] });
    await dispatchOf(machine, await start(open));
    await waits(task);

    await machine.reportSandbox();
    expect((await dispatchOf(machine, task)).sandbox).toEqual(RESTRICTED);
  });

  it('starts once whoever required it no longer does', async () => {
    const { api, machine, addAgent, start, waits } = await newWorkspace();
    const agent_id = await addAgent();
    for (const ask of [
      (network) => api.updateAgent({ agent_id, network }),
      (network) => api.updateWorkspace({ network }),
      (network) => machine.reportSandbox({ network, guarantees: [] }),
    ]) {
      await ask('restricted');
      const task = await start(agent_id);
      await waits(task);
      await ask('internet');
      expect((await dispatchOf(machine, task)).sandbox).toEqual(OPEN);
    }
  });

  it("waits though the scheduler has not heard of the workspace's change", async () => {
    const { owner, machine, addAgent, start, waits } = await newWorkspace();
    await stack.sql("UPDATE access.workspaces SET network = 'restricted' WHERE id = $1", [owner.workspaceId]);
    await waits(await start(await addAgent()));
    expect(machine.dispatches).toEqual([]);
  });

  it('goes to a fallback that can', async () => {
    const { owner, api, runtime, addAgent, start } = await newWorkspace();
    const spare = await simulateMachine(stack, { claude: [] }, owner);
    await spare.reportSandbox();
    const fallback_runtimes = [{ runtime_id: spare.runtimes.claude.id }];
    const task = await start(await addAgent({ ...RESTRICTED, fallback_runtimes }));
    expect((await dispatchOf(spare, task)).sandbox).toEqual(RESTRICTED);
    expect((await api.getTask({ task_id: task.id })).receipt.passed_over).toMatchObject([
      { runtime_id: runtime.id, reason: 'sandbox_missing' },
    ]);
  });
});

it("tells whoever shares a runtime on the command line what other people's agents get", async () => {
  const { owner, api, machine, runtime } = await newWorkspace();
  await api.addRepository({ url: 'https://example.com/shop.git' });
  const computer = stack.addMachine({ owner });
  const share = () => computer.cli(['runtime', 'share', runtime.id]);
  const bare = await share();
  expect(bare.json().visibility).toBe('public');
  expect(bare.stderr).toMatch(/model key[^]*example\.com\/shop[^]*NO SANDBOX[^]*SSH keys/);

  await machine.reportSandbox({ guarantees: ['files', 'model_keys', 'git', 'resources'] });
  expect((await share()).stderr).toMatch(/part of a sandbox.*\n.*private network\n"retinue doctor"/);

  await machine.reportSandbox({
    paths: ['/data:rw'],
    hosts: ['db:5432'],
    pushes: ['release/*'],
    visible_credentials: ['A sign-in'],
  });
  const { stderr } = await share();
  expect(stderr).toMatch(/\/data:rw\n.*db:5432\n.*release\/\*\n.*A sign-in/);
  expect(stderr).not.toContain('WARNING');
});
