import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { branchNameOf } from './branch-name.js';

const conversation = '3f2a9c1e-0000-8000-8000-000000000000';

it.each([
  ['Frontend Reviewer', 'agent/frontend-reviewer/3f2a9c1e'],
  ['../x.lock @{1}', 'agent/x-lock-1/3f2a9c1e'],
  ['评审员', 'agent/评审员/3f2a9c1e'],
  ['🦊', 'agent/agent/3f2a9c1e'],
])('names the branch of %j %s', (name, branch) => {
  expect(branchNameOf(name, conversation)).toBe(branch);
});

it('gives a name that git accepts, whatever the agent is called', () => {
  fc.assert(
    fc.property(fc.oneof(fc.string({ maxLength: 100 }), fc.string({ unit: 'binary', maxLength: 100 })), (name) => {
      expect(spawnSync('git', ['check-ref-format', `refs/heads/${branchNameOf(name, conversation)}`]).status).toBe(0);
    }),
    { seed: 1, numRuns: 60 },
  );
});
