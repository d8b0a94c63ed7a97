import {
  ended,
  LinkProxy,
  outcome,
  reached,
  refusal,
  run,
  script,
  simulateMachine,
  Stack,
  start,
  transcript,
  until,
} from '@retinue/testing';

let stack, api, proxy, first, second;

beforeAll(async () => {
  stack = await Stack.start({
    env: { RETINUE_FALLBACK_GRACE: '5s', RETINUE_FALLBACK_PATIENCE: '100ms', RETINUE_FALLBACK_CLAIM_TIMEOUT: '1m' },
  });
  api = stack.owner.api;
  proxy = await LinkProxy.start(stack.url);
  const env = { RETINUE_DAEMON_HEARTBEAT_INTERVAL: '1s' };
  [first, second] = await Promise.all([
    stack.startDaemon({ env: { ...env, RETINUE_SERVER_URL: proxy.url } }),
    stack.startDaemon({ env }),
  ]);
});
afterAll(() => stack?.stop());

const on = ({ id }, fields = {}) => ({ runtime_id: id, ...fields });
const agentWithFallback = (fields = {}) =>
  stack.addAgent(first, { model: 'main', fallback_runtimes: [on(second.runtime, { model: 'spare' })], ...fields });
const retryOf = async (task) => outcome(api, { id: (await ended(api, task)).retry_task_id });
const passedOver = (reason) => [{ runtime_id: first.runtime.id, runtime_name: first.runtime.name, reason }];

describe('the list of fallbacks', () => {
  it('holds each to the rules of its tool, and names what does not suit', async () => {
    const { codex } = (await simulateMachine(stack, { codex: [] })).runtimes;
    const reserved = { custom_args: ['--listen', 'x'] };
    await expect(stack.addAgent(first, { ...reserved, fallback_runtimes: [on(codex)] })).rejects.toThrow(
      /fallback_runtimes\.0\.custom_args holds --listen/,
    );
    const agent = await stack.addAgent(first, { ...reserved, fallback_runtimes: [on(codex, { custom_args: [] })] });
    const update = (changes) => refusal(api.updateAgent({ agent_id: agent.id, ...changes }));
    expect(await update({ fallback_runtimes: [on(codex)] })).toBe('fallback_runtimes.0.custom_args');
    expect(await update({ custom_args: [], fallback_runtimes: [on(codex)] })).toBe('accepted');
    expect(await update(reserved)).toBe('fallback_runtimes.0.custom_args');
    expect(await update({ fallback_runtimes: [on(codex), on(codex)] })).toBe('fallback_runtimes.1.runtime_id');
    expect(await update({ fallback_runtimes: [on(first.runtime)] })).toBe('fallback_runtimes.0.runtime_id');
    expect(await update({ fallback_runtimes: [on(agent)] })).toBe('runtime_not_found');

    expect(await api.updateAgent({ agent_id: agent.id, runtime_id: codex.id })).toMatchObject({
      fallback_runtimes: [],
    });
  });

  it('is given on the command line', async () => {
    const { id } = await stack.addAgent(first);
    const updated = await second.cli(['agent', 'update', id, '--fallback', `${second.runtime.id}=vendor/model:8b`]);
    expect(updated.json().fallback_runtimes).toEqual([on(second.runtime, { model: 'vendor/model:8b' })]);
  });

  it("takes nobody's private runtime, by any route or at pick-up, and loses one that is deleted", async () => {
    const lender = await stack.addPerson();
    const lent = await simulateMachine(stack, { claude: [] }, lender);
    const share = (visibility) => lender.api.setRuntimeVisibility({ ...on(lent.runtimes.claude), visibility });
    const fallback_runtimes = [on(lent.runtimes.claude), on(second.runtime)];
    await share('public');
    const { id: agent_id } = await agentWithFallback({ fallback_runtimes });
    const [archived, rolled] = [await api.copyAgent({ agent_id }), await api.copyAgent({ agent_id })];
    expect(archived.fallback_runtimes).toEqual(fallback_runtimes);
    await api.archiveAgent({ agent_id: archived.id });
    await api.updateAgent({ agent_id: rolled.id, fallback_runtimes: [] });
    await share('private');

    const routes = [
      agentWithFallback({ fallback_runtimes }),
      api.updateAgent({ agent_id: rolled.id, fallback_runtimes }),
      api.copyAgent({ agent_id }),
      api.rollBackAgent({ agent_id: rolled.id, revision: 1 }),
      api.restoreAgent({ agent_id: archived.id }),
    ];
    expect(await Promise.all(routes.map(refusal))).toEqual(routes.map(() => 'runtime_private'));
    const refused = { onModel: 'main', steps: [{ result: 'No.', is_error: true, api_error_status: 402 }] };
    const { receipt } = await retryOf(await start(api, { id: agent_id }, refused));
    expect(receipt.passed_over.map(({ reason }) => reason)).toEqual(['out_of_quota', 'private']);
    expect(lent.dispatches).toEqual([]);

    await lender.api.deleteRuntime(on(lent.runtimes.claude));
    for (const agent of [
      await api.getAgent({ agent_id }),
      await api.rollBackAgent({ agent_id: rolled.id, revision: 1 }),
    ])
      expect(agent.fallback_runtimes).toEqual([on(second.runtime)]);
  });
});

describe('work', () => {
  const retrying = {
    raw: `${JSON.stringify({ type: 'system', subtype: 'api_retry', error_status: 429, error: 'rate_limit' })}\n`,
  };

  it('leaves a rate limit without waiting it out, and comes back after the cooldown', async () => {
    const agent = await agentWithFallback();
    const limited = await start(api, agent, { onModel: 'main', steps: [retrying, { hang: true }] });
    const moved = {
      status: 'completed',
      runtime_id: second.runtime.id,
      receipt: { model: 'spare', passed_over: passedOver('rate_limited') },
    };
    expect(await retryOf(limited)).toMatchObject({ ...moved, attempt: 2 });
    expect(await run(api, agent)).toMatchObject({ ...moved, attempt: 1 });

    await stack.sql('UPDATE run_scheduler.runtime_cooldowns SET until = now() WHERE agent_id = $1', [agent.id]);
    expect(await run(api, agent)).toMatchObject({
      runtime_id: first.runtime.id,
      receipt: { model: 'main', passed_over: [] },
    });
  });

  it('is made again where it was, if the fallback that it was cut short for has gone', async () => {
    const lender = await stack.addPerson();
    const spare = on((await simulateMachine(stack, { claude: [] }, lender)).runtimes.claude);
    await lender.api.setRuntimeVisibility({ ...spare, visibility: 'public' });
    const gate = stack.standIns.gate();
    const agent = await agentWithFallback({ fallback_runtimes: [spare] });
    const task = await reached(
      api,
      await start(api, agent, gate, { onModel: 'main', steps: [retrying, { hang: true }] }),
      'running',
    );
    await lender.api.setRuntimeVisibility({ ...spare, visibility: 'private' });
    await api.updateAgent({ agent_id: agent.id, model: 'recovered' });
    gate.open();

    expect((await ended(api, task)).failure_reason).toBe('agent_error.provider_capacity_or_rate_limit');
    expect(await retryOf(task)).toMatchObject({ status: 'completed', runtime_id: first.runtime.id });
  });

  it('has all its ordinary retries left after a move', async () => {
    const quota = { onModel: 'main', steps: [{ result: 'No.', is_error: true, api_error_status: 402 }] };
    const unreachable = { onModel: 'spare', steps: [{ result: 'API Error: Unable to connect', is_error: true }] };
    const third = await retryOf(await retryOf(await start(api, await agentWithFallback(), quota, unreachable)));

    expect(third).toMatchObject({ attempt: 3, max_attempts: 4, retry_task_id: expect.any(String) });
  });

  it('is given up early, when its machine is lost, only for a runtime on another', async () => {
    const laptop = await simulateMachine(stack, { claude: [], codex: [] });
    const graceWith = async (spare) => {
      const agent = await stack.addAgent({ runtime: laptop.runtimes.claude }, { fallback_runtimes: [on(spare)] });
      const { id } = await start(api, agent);
      return (await until('its dispatch', () => laptop.dispatches.find(({ task_id }) => task_id === id))).grace_ms;
    };

    expect([await graceWith(laptop.runtimes.codex), await graceWith(second.runtime)]).toEqual([3 * 3_600_000, 5_000]);
  });

  it('fails once every runtime has refused it', async () => {
    const last = await retryOf(
      await start(api, await agentWithFallback(), { result: 'No.', is_error: true, api_error_status: 402 }),
    );
    expect(last).toMatchObject({ runtime_id: second.runtime.id, failure_reason: 'agent_error.provider_quota_limit' });
    expect(last.retry_task_id).toBeUndefined();
  });

  it('moves off a machine that is cut off, with its context, and no attempt overlaps another', async () => {
    const agent = await agentWithFallback();
    const ask = (...steps) => api.runAgent({ agent_id: agent.id, conversation: 'one', prompt: script(...steps) });
    await ended(api, await ask({ result: 'The word is heron.' }));
    const [gate, late] = [stack.standIns.gate(), stack.standIns.milestone()];
    const begun = [{ call: 'Bash', input: { command: 'migrate' }, output: 'three tables' }, gate, late];
    const running = await ask({ onModel: 'main', steps: begun }, { show: 'prompt' });
    await until('the call', async () => (await transcript(api, running)).length === 2);

    // The machine gets the next dispatch, and the server never hears that it did.
    proxy.lose('up');
    const unheard = await start(api, agent);
    await first.daemon.prints(new RegExp(`${unheard.id}.*run started`));
    proxy.cut();
    await first.untilRuntimeIs('offline', api);

    const moved = {
      status: 'completed',
      runtime_id: second.runtime.id,
      receipt: { passed_over: passedOver('offline') },
    };
    expect(await run(api, agent)).toMatchObject({ ...moved, attempt: 1 });
    expect(await retryOf(unheard)).toMatchObject(moved);
    const retry = await retryOf(running);
    expect(retry).toMatchObject(moved);
    expect(JSON.parse(retry.outputs[0])).toMatch(
      /another machine.*<answered>\nThe word is heron.*called Bash.*migrate.*it gave: three tables/s,
    );
    expect((await api.getAgent({ agent_id: agent.id })).status).toBe('idle');

    await first.daemon.prints(new RegExp(`${running.id}.*run ended`));
    gate.open();
    proxy.restore();
    await first.untilRuntimeIs('online', api);
    expect(await until('work to come back', async () => (await run(api, agent)).runtime_id === first.runtime.id)).toBe(
      true,
    );
    expect(await outcome(api, running)).toMatchObject({
      failure_reason: 'runtime_offline',
      error: expect.stringContaining('did not come back'),
    });
    expect([stack.standIns.starts([unheard]), late.isReached()]).toEqual([[], false]);
  });

  it('moves off a machine that seems online and does not answer', async () => {
    const silent = await simulateMachine(stack, { claude: [] });
    const task = await start(api, await agentWithFallback(on(silent.runtimes.claude)));
    await reached(api, task, 'dispatched');
    await stack.sql(`UPDATE run_scheduler.tasks SET dispatched_at = now() - interval '2 minutes' WHERE id = $1`, [
      task.id,
    ]);

    expect(await retryOf(task)).toMatchObject({
      status: 'completed',
      receipt: { passed_over: [{ reason: 'offline' }] },
    });
    expect(silent.dispatches[0].grace_ms).toBe(5_000);
  });
});
