import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chmodSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { outcome, script, sharedStack } from '@retinue/testing';
import { Origin } from './git.js';

const COMMIT = 'git commit -q --allow-empty -m Mine';
let stack, api, agent;

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
  agent = await stack.addAgent(await stack.startDaemon({ account: 'ordinary' }), { name: 'Coder' });
});
afterAll(() => stack?.stop());

/** Returns a remote that anyone can push to, and a way to take turns in one conversation on it. */
async function conversationOn(...branches) {
  const origin = new Origin(stack.standIns.directory, { v: 'one' });
  origin.git('config', 'core.sharedRepository', '0666');
  for (const branch of branches) origin.git('branch', branch);
  execFileSync('chmod', ['-R', 'a+rwX', origin.path]);
  await api.addRepository({ url: origin.path });
  const fields = { agent_id: agent.id, conversation: randomUUID(), repository_url: origin.path };
  const turn = async (shell, more) =>
    outcome(api, await api.runAgent({ ...fields, prompt: script({ shell: `(${shell}) 2>&1` }), ...more }));
  return { origin, turn };
}

it.each(['agent', 'agent/coder'])('pushes to a remote that has a branch called %s', async (branch) => {
  const { origin, turn } = await conversationOn(branch);
  const first = await turn(`${COMMIT}; git push`);
  expect(first.branch_name).toMatch(/^agent-coder-[0-9a-f]{8}$/);
  expect(origin.git('log', '-1', '--format=%s', first.branch_name)).toBe('Mine');

  rmSync(dirname(first.work_dir), { recursive: true });
  const second = await turn('git log -1 --format=%s');
  expect([second.branch_name, second.outputs]).toEqual([first.branch_name, ['Mine\n']]);
});

it('says how to push when such a branch appears after the checkout', async () => {
  const { origin, turn } = await conversationOn();
  const { branch_name } = await turn(COMMIT);
  origin.git('branch', 'agent');
  const [, remedy] = /Run: (.*)/.exec((await turn('git push')).outputs[0]);
  await turn(remedy);
  expect(origin.git('log', '-1', '--format=%s', branch_name.replaceAll('/', '-'))).toBe('Mine');
});

it('moves to a branch whose name has taken the place of a deleted one', async () => {
  const { origin, turn } = await conversationOn('release');
  await turn(':');
  origin.git('branch', '-D', 'release');
  origin.branch('release/2', { v: 'two' });
  expect((await turn('cat v', { repository_ref: 'release/2' })).outputs).toEqual(['two']);
});

it('goes on when the branch that it began on is deleted, and its directory is gone too', async () => {
  const { origin, turn } = await conversationOn('feature');
  const first = await turn(':', { repository_ref: 'feature' });
  origin.git('branch', '-D', 'feature');
  rmSync(dirname(first.work_dir), { recursive: true });
  const second = await turn('cat v', { repository_ref: 'feature' });
  expect(second.outputs).toEqual(['one']);
  expect(JSON.stringify(second.messages)).toContain(
    'does not have feature, so this checkout starts at its default branch',
  );
});

it("checks out though the owner's global hooks fail, also with no sandbox", async () => {
  const machine = await stack.startDaemon({ env: { RETINUE_DAEMON_ISOLATION: 'none' }, account: 'ordinary' });
  const hooks = join(machine.toolHome, 'hooks');
  machine.writeToolFile('.gitconfig', `[core]\nhooksPath = ${hooks}\n`);
  for (const name of ['post-checkout', 'reference-transaction']) {
    machine.writeToolFile(`hooks/${name}`, '#!/bin/sh\nexit 1\n');
    chmodSync(join(hooks, name), 0o755);
  }
  const { turn } = await conversationOn();
  expect((await turn('cat v', { agent_id: (await stack.addAgent(machine)).id })).outputs).toEqual(['one']);
});
