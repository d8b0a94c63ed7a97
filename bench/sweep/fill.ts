/** Grows the owner's workspace to a usual size, or a multiple of it. What people set up goes through the API. */
import { Stack, type TestPerson } from '@retinue/testing';
import pMap from 'p-map';
import { simulateFleet } from '../simulated-daemon.js';
import { addHistory } from './history.js';
import { addAuditRecords } from './past-records.js';

const USUAL = { members: 20, machines: 10, skills: 20, servers: 10, agents: 100, squads: 5 };
const GROWTH = 10;
const PROSE = 'Read the diff and its tests before you comment. '.repeat(20);

const many = <Item>(count: number, make: (index: number) => Promise<Item>): Promise<Item[]> =>
  pMap(Array.from({ length: count }), (_, index) => make(index), { concurrency: 8 });

/** Squaring favours the first items, as some people and machines are busier than others. */
const skewed = <Item>(items: Item[], index: number): Item =>
  items[Math.floor(((index * 0.618) % 1) ** 2 * items.length)]!;

async function addSkill({ api }: TestPerson, index: number): Promise<string> {
  const { id } = await api.createSkill({ name: `skill-${index}`, description: 'A checklist.', content: PROSE + index });
  for (const path of ['notes.md', 'references/style.md'])
    await api.putSkillFile({ skill_id: id, path, content: `${PROSE}${index} ${path}` });
  return id;
}

export async function fill(stack: Stack, scale: number): Promise<void> {
  const { api } = stack.owner;
  const people = await many(USUAL.members * scale, () => stack.addPerson());
  const fleet = await simulateFleet(stack, USUAL.machines * scale, 1);
  for (const runtime_id of fleet.runtimeIds) await api.setRuntimeVisibility({ runtime_id, visibility: 'public' });
  const skillIds = await many(USUAL.skills * scale, (index) => addSkill(skewed(people, index), index));
  const servers = await many(USUAL.servers * scale, (index) =>
    api.addMcpServer({ name: `server-${index}`, config: { command: 'npx', args: [`server-${index}`] } }),
  );
  const agents = await many(USUAL.agents * scale, async (index) => {
    const owner = skewed(people, index).api;
    const { id: agent_id } = await owner.createAgent({
      name: `Reviewer ${index}`,
      runtime_id: skewed(fleet.runtimeIds, index),
      instructions: PROSE,
      skill_ids: [skewed(skillIds, index)],
      ...(index % 3 > 0 && { permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] }),
    });
    if (index % 4 === 1) await owner.updateAgent({ agent_id, description: 'Reviews pull requests' });
    if (index % 4 === 2) await owner.assignServer({ agent_id, server_id: skewed(servers, index).id });
    return agent_id;
  });
  await many(USUAL.squads * scale, (index) => api.createSquad({ name: `Squad ${index}`, leader_id: agents[index]! }));
  await fleet.stop();

  const peopleIds = [stack.owner, ...people].map(({ id }) => id);
  await Promise.all([addHistory(stack, peopleIds, scale), addAuditRecords(stack, peopleIds, agents, scale)]);
  await stack.sql('VACUUM ANALYZE');
}

/** The two systems run side by side and alternate, so that warmth and noise weigh on both alike. */
export async function atBothSizes(
  usual: Stack,
  work: (sizes: { stack: Stack; scale: number }[]) => Promise<void>,
): Promise<void> {
  const large = await Stack.start({ env: LOOPBACK_FETCHES });
  try {
    await work([
      { stack: usual, scale: 1 },
      { stack: large, scale: GROWTH },
    ]);
  } finally {
    await large.stop();
  }
}

export const LOOPBACK_FETCHES = { RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1' };
