import { OPERATIONS } from '@retinue/contracts';
import { slow } from '../tiers.js';
import { callersWho, permitted, TABLE } from './table.js';
import { World } from './world.js';

let world;

beforeAll(async () => {
  world = await World.start();
});
afterAll(() => world?.stop());

it('has a row for every operation, and in each an outcome for every caller', () => {
  expect(new Set(TABLE.map(({ name }) => name))).toEqual(new Set(OPERATIONS.map(({ name }) => name)));
  for (const { outcomes } of TABLE) expect(new Set(Object.keys(outcomes))).toEqual(new Set(Object.keys(world.callers)));
});

function checkEveryRowOver(transport) {
  it.each(TABLE.map((row) => [row.title, row]))('%s', async (_, row) => {
    const { callers, workspaceId, agent, skill, server, task, machine, holder } = world;
    const answers = {};
    const ask = async (name, input) =>
      (answers[name] = await world.call(transport, row.operation, input, callers[name]));

    const shared = await row.input(world, holder);
    await Promise.all(callersWho(row, (code) => code !== 'ok').map((name) => ask(name, shared)));
    // The holder comes after the refusals with the same input, which shows that they left it as it was.
    for (const name of permitted(row))
      await ask(name, name === 'holder' ? shared : await row.input(world, callers[name]));

    expect(Object.fromEntries(Object.entries(answers).map(([name, { code }]) => [name, code]))).toEqual(row.outcomes);
    if (row.operation.who === 'anyone') return;
    const ours = [workspaceId, agent.id, skill.id, server.id, task.id, machine.runtime.machine_id, holder.id];
    const toldOutsider = JSON.stringify([answers.outsider, answers.outsiderAtHome]);
    const sent = JSON.stringify(shared);
    expect(ours.filter((id) => toldOutsider.includes(id) && !sent.includes(id))).toEqual([]);
  });
}

describe('over REST', () => {
  checkEveryRowOver('REST');
});

slow.describe('over gRPC', () => {
  checkEveryRowOver('gRPC');
});
