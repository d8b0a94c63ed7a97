import { WAIT_REASONS } from '@retinue/contracts';
import fc from 'fast-check';
import { admit, waitReasonOf } from './admit.js';
import { passedOverFor } from './runtime-choice.js';

const SEEDED = { seed: 1, numRuns: 2_000 };
const READY = { status: 'queued', is_ready: true };
const NOTHING = { tokens: 0, usd: 0 };

const runtimeWith = (changes) => ({
  runtime_id: 'r0',
  runtime_name: 'Own',
  owner_id: 'ana',
  visibility: 'private',
  offline_for_ms: null,
  sandbox: null,
  cooldown: null,
  free_slots: 1,
  ...changes,
});
const agentWith = (changes, runtime) => ({
  owner_id: 'ana',
  free_slots: 1,
  network: 'internet',
  workspace_network: 'internet',
  runtimes: [runtimeWith(runtime)],
  ...changes,
});
const budgetWith = (scope, limit, tokens) => ({
  agent_spent: NOTHING,
  workspace_spent: NOTHING,
  [`${scope}_budget`]: { monthly_tokens: limit },
  [`${scope}_spent`]: { tokens, usd: 0 },
});

/** The usual value comes up four times in five, so that a good share of the cases can start. */
const mostly = (usual, ...others) =>
  fc.oneof({ weight: 4, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: fc.constantFrom(...others) });
const network = mostly('internet', 'restricted');
const anyRuntime = fc.record({
  owner_id: fc.constantFrom('ana', 'ben'),
  visibility: mostly('public', 'private'),
  offline_for_ms: mostly(null, 0, 50, 500),
  sandbox: fc.option(fc.record({ network, guarantees: fc.subarray(['files', 'network']) })),
  cooldown: mostly(null, 'offline', 'out_of_quota', 'rate_limited'),
  free_slots: mostly(2, 1, 0, -1),
});
const anyAgent = fc.record({
  owner_id: fc.constant('ana'),
  free_slots: mostly(2, 1, 0, -1),
  network,
  workspace_network: network,
  budget: mostly(
    undefined,
    ...['agent', 'workspace'].flatMap((scope) => [9, 10, 11].map((n) => budgetWith(scope, 10, n))),
  ),
  runtimes: fc
    .array(anyRuntime, { maxLength: 4 })
    .map((runtimes) => runtimes.map((runtime, index) => ({ ...runtime, runtime_id: `r${index}` }))),
});
const anyTask = fc.record({
  status: mostly('queued', 'deferred'),
  is_ready: mostly(true, false),
  has_access: mostly(undefined, true, false),
  waited_past_ms: fc.constantFrom(undefined, 10, 100),
});

const isSpent = ({ budget }) => budget !== undefined && budget.agent_spent.tokens + budget.workspace_spent.tokens >= 10;
const mustRestrict = (agent, { sandbox }) =>
  agent.network === 'restricted' || agent.workspace_network === 'restricted' || sandbox?.network === 'restricted';
const canHost = (agent) => (runtime) =>
  runtime.offline_for_ms === null &&
  (runtime.visibility === 'public' || runtime.owner_id === 'ana') &&
  (!mustRestrict(agent, runtime) || runtime.sandbox?.guarantees.includes('network') === true);

describe('admit', () => {
  it('starts a task exactly when Access, its budgets, its conversation, a runtime and both caps allow it', () => {
    let starts = 0;
    fc.assert(
      fc.property(anyTask, anyAgent, (task, agent) => {
        const hosts = agent.runtimes.filter(canHost(agent));
        const best = hosts.find(({ cooldown }) => !cooldown) ?? hosts[0];
        const isAllowed = task.has_access !== false && task.status === 'queued' && task.is_ready && !isSpent(agent);
        const mayStart = isAllowed && agent.free_slots > 0 && best?.free_slots > 0;
        const admission = admit(task, agent);
        expect([admission.verdict === 'start', admission.runtime]).toEqual([mayStart, mayStart ? best : undefined]);
        starts += Number(mayStart);
      }),
      SEEDED,
    );
    expect(starts).toBeGreaterThan(SEEDED.numRuns / 10);
  });

  it('refuses only for lost Access, or when every runtime has been offline past the expiry and no budget holds', () => {
    const seen = new Set();
    fc.assert(
      fc.property(anyTask, anyAgent, (task, agent) => {
        const isLongOffline = ({ offline_for_ms }) => offline_for_ms > task.waited_past_ms;
        const isStranded = agent.runtimes.length > 0 && agent.runtimes.every(isLongOffline);
        const expires = task.status === 'queued' && isStranded && !isSpent(agent);
        const wanted = task.has_access === false ? 'access_revoked' : expires ? 'queued_expired' : undefined;
        const { verdict, reason } = admit(task, agent);
        expect(verdict === 'refuse' ? reason : undefined).toBe(wanted);
        seen.add(wanted);
      }),
      SEEDED,
    );
    expect(seen.size).toBe(3);
  });

  it('gives a reason for each runtime that it passes over', () => {
    const aBarrier = expect.stringMatching(/^(offline|private|sandbox_missing)$/);
    fc.assert(
      fc.property(anyAgent, (agent) => {
        const { runtime } = admit(READY, agent);
        fc.pre(runtime !== undefined);
        const earlier = agent.runtimes.slice(0, agent.runtimes.indexOf(runtime));
        expect(passedOverFor(runtime, agent)).toMatchObject(
          earlier.map((passed) => ({
            runtime_id: passed.runtime_id,
            reason: canHost(agent)(passed) ? passed.cooldown : aBarrier,
          })),
        );
      }),
      SEEDED,
    );
  });

  const CAUSES = {
    agent_budget_spent: { agent: { budget: budgetWith('agent', 10, 10) } },
    workspace_budget_spent: { agent: { budget: budgetWith('workspace', 10, 11) } },
    runtime_offline: { runtime: { offline_for_ms: 0 } },
    retry_delay: { task: { status: 'deferred' } },
    runtime_private: { runtime: { owner_id: 'ben' } },
    sandbox_missing: { agent: { workspace_network: 'restricted' } },
    conversation_busy: { task: { is_ready: false } },
    agent_at_capacity: { agent: { free_slots: 0 } },
    machine_at_capacity: { runtime: { free_slots: 0 } },
    awaiting_pickup: {},
  };

  it.each(Object.keys(WAIT_REASONS))('gives the reason %s before all that are listed after it', (reason) => {
    const causes = Object.values(CAUSES).slice(Object.keys(CAUSES).indexOf(reason)).toReversed();
    const merged = (part) => Object.assign({}, ...causes.map((cause) => cause[part]));
    const admission = admit({ ...READY, ...merged('task') }, agentWith(merged('agent'), merged('runtime')));
    expect(waitReasonOf(admission)).toBe(reason);
  });
});
