import { Turn } from './turn.js';

function outcomeOf(...steps) {
  let outcome;
  const turn = new Turn('Hello.', (event) => (outcome = event.outcome));
  for (const step of steps) {
    if (typeof step === 'number') turn.retrying('Refused', step);
    else turn.text(step);
  }
  turn.complete();
  return outcome;
}

it('gives up on two refused sign-ins in a row, and not on two that were each mended', () => {
  expect(outcomeOf('Working.', 401, 401, 'Done.').failure_reason).toBe('agent_error.provider_auth_or_access');
  expect(outcomeOf(401, 'Working.', 401, 'Done.').status).toBe('completed');
});
